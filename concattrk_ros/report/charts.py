"""Charts against time, as inline SVG whose size does not grow with the flight's length."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable

import numpy as np

from concattrk_ros.report.timeline import STATES, UNKNOWN

WIDTH, LEFT, RIGHT = 1000, 46, 14
COLUMNS = WIDTH - LEFT - RIGHT
TOP, PLOT_HEIGHT, STRIP_HEIGHT, AXIS_HEIGHT = 8, 120, 24, 22


class Charts:
    """All share one time axis, from zero to `duration`."""

    def __init__(self, duration: float) -> None:
        self._duration = duration

    def line(self, label: str, times: np.ndarray, values: np.ndarray, top: float | None = None) -> str:
        """Each pixel column spans its lowest and highest value, so no dip is averaged away. NaN leaves a gap."""
        known = np.isfinite(values)
        if top is None:
            highest = float(values[known].max(initial=1e-3))
            top = math.ceil(highest / _round_step(highest / 4)) * _round_step(highest / 4)
        columns = self._columns(times)
        starts = np.flatnonzero(np.diff(columns, prepend=-1))
        heights = np.where(known, TOP + PLOT_HEIGHT * (1 - values / top), np.nan)
        path, pen = [], "M"
        for column, high, low in zip(columns[starts], *(f.reduceat(heights, starts) for f in (np.fmin, np.fmax))):
            path += [] if np.isnan(high) else [f"{pen}{LEFT + column} {high:.1f}V{low:.1f}"]
            pen = "M" if np.isnan(high) else "L"
        parts = []
        for share in (0, 0.5, 1):
            y = TOP + PLOT_HEIGHT * (1 - share)
            parts += [f'<path class="grid" d="M{LEFT} {y}h{COLUMNS}"/>']
            parts += [f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{share * top:g}</text>']
        return self._svg(label, PLOT_HEIGHT, [*parts, f'<path class="line" d="{"".join(path)}"/>'])

    def strip(self, label: str, times: np.ndarray, states: np.ndarray, marks: Iterable[tuple[int, float]] = ()) -> str:
        """Trouble is drawn last and at least a column wide, so that one bad frame in an hour still shows."""
        changes = np.flatnonzero(np.diff(states, prepend=UNKNOWN - 1))
        edges = np.append(self._columns(times[changes]), COLUMNS)
        covered = np.zeros((len(STATES), COLUMNS + 1), bool)
        for state, start, end in zip(states[changes], edges, edges[1:]):
            if state != UNKNOWN:
                covered[state, start : max(end, start + 1)] = True
        parts = []
        for state, row in zip(STATES, covered):
            for start, end in np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2):
                size = f'x="{LEFT + start}" y="{TOP}" width="{end - start}" height="{STRIP_HEIGHT}"'
                parts += [f'<rect class="{state}" {size}><title>{state}</title></rect>']
        for number, time in marks:
            mark = f'<path class="mark" d="M{self._x(time):.0f} {TOP + 5}l-6 -12h12z"/>'
            parts += [f'<a href="#event-{number}"><title>{time:.2f} s</title>{mark}</a>']
        return self._svg(label, STRIP_HEIGHT, parts)

    def _x(self, time: float) -> float:
        return LEFT + COLUMNS * time / self._duration

    def _columns(self, times: np.ndarray) -> np.ndarray:
        return np.floor(COLUMNS * times / self._duration).astype(int).clip(0, COLUMNS - 1)

    def _svg(self, label: str, height: int, parts: list[str]) -> str:
        step, bottom = _round_step(self._duration / 10), TOP + height
        ticks = [
            f'<path class="grid" d="M{self._x(time):.0f} {TOP}v{height + 4}"/>'
            f'<text x="{self._x(time):.0f}" y="{bottom + 17}" text-anchor="middle">{time:g} s</text>'
            for time in itertools.takewhile(lambda time: time <= self._duration, itertools.count(0, step))
        ]
        opening = f'<svg role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {bottom + AXIS_HEIGHT}">'
        return f'<h3>{label}</h3><div class="chart">{opening}{"".join(ticks + parts)}</svg></div>'


def _round_step(least: float) -> float:
    """The next 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)
