"""The report's HTML."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from concattrk_ros.drawing import STATE_RGB
from concattrk_ros.report.charts import Charts
from concattrk_ros.report.timeline import MAX_PICTURED_EVENTS, STATES, UNKNOWN, Event, Timeline
from concattrk_ros.tracking.result import State

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --rule: #d8dde3; --line: #1f6feb; --paper: #fff }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --soft: #9da7b1; --rule: #363d45; --line: #6cb0ff; --paper: #14171b }
}
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 24px auto; padding: 0 16px;
       color: var(--ink); background: var(--paper); overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 0 16px } h2 { font-size: 18px; margin: 28px 0 4px }
h3 { font-size: 14px; margin: 14px 0 4px } p { margin: 4px 0; color: var(--soft) }
.warning { color: var(--ink); border-left: 4px solid #ffc828; padding: 6px 10px; background: #ffc82822 }
.figures { display: flex; flex-wrap: wrap; gap: 8px 36px; margin: 12px 0; color: var(--soft) }
.figures b { display: block; font-size: 22px; color: var(--ink) }
.chart { overflow-x: auto } svg { display: block; min-width: 700px } text { font-size: 11px; fill: var(--soft) }
.grid { stroke: var(--rule) } .mark { fill: var(--ink) }
.line { stroke: var(--line); stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; fill: none }
.key { display: inline-block; width: 11px; height: 11px; margin: 0 5px 0 14px } .key:first-child { margin-left: 0 }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(290px, 1fr)); gap: 10px }
figure { margin: 0 } img { display: block; width: 100% } figcaption { font-size: 13px; color: var(--soft) }
section { break-inside: avoid } section:target h3 { color: var(--line) }
th { text-align: left; font-weight: normal; color: var(--soft); padding-right: 24px; white-space: nowrap }
""" + "".join(f".{state} {{ fill: rgb{rgb}; background: rgb{rgb} }}\n" for state, rgb in STATE_RGB.items())


def page(name: str, timeline: Timeline, fps: float, facts: Mapping[str, str], warnings: Sequence[str]) -> str:
    duration = timeline.times[-1] + 1 / fps
    title = f"Flight report: {escape(name)}"
    parts = [
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{STYLE}</style></head><body><h1>{title}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in warnings),
        _figures(timeline, duration),
        *_charts(timeline, Charts(duration)),
        *_events(timeline.events),
        "<h2>This run</h2><table>",
        *(f"<tr><th>{escape(key)}</th><td>{escape(value)}</td></tr>" for key, value in facts.items() if value),
        "</table></body></html>\n",
    ]
    return "\n".join(parts)


def _figures(timeline: Timeline, duration: float) -> str:
    states, latencies = np.array(timeline.states), np.array(timeline.latencies_ms)
    active = states != STATES.index(State.IDLE)
    losses = [event for event in timeline.events if event.is_loss]
    figures = {
        f"{len(states)} frames": f"{duration:.1f} s",
        "losses": str(len(losses)),
        "found again": str(sum(loss.outcome == "found again" for loss in losses)),
    }
    if active.any():
        # Rounded down, so that 100% means every frame.
        share = np.floor(1000 * (states == STATES.index(State.TRACKING)).sum() / active.sum()) / 10
        figures["tracking, while there was a target"] = f"{share:g}%"
        figures["latency, median / 99%"] = "{:.1f} / {:.1f} ms".format(*np.percentile(latencies[active], (50, 99)))
    cells = "".join(f"<div><b>{value}</b>{label}</div>" for label, value in figures.items())
    return f'<div class="figures">{cells}</div>'


def _charts(timeline: Timeline, charts: Charts) -> list[str]:
    times, flown = np.array(timeline.times), np.array(timeline.flown_states)
    marks = [(number, event.time) for number, event in enumerate(timeline.events[:MAX_PICTURED_EVENTS], 1)]
    parts = [
        "<h2>Over time</h2><p>The tracker was run again on every frame, on the machine that made this report.</p>",
        "<p>" + "".join(f'<span class="key {state}"></span>{state}' for state in STATES) + "</p>",
        charts.strip("State", times, np.array(timeline.states), marks),
        charts.line("Score", times, np.array(timeline.scores), 1.0),
        charts.line("Latency of the tracker alone, ms", times, np.array(timeline.latencies_ms)),
    ]
    recorded = [charts.strip("Recorded state", times, flown)] if (flown != UNKNOWN).any() else []
    if timeline.flown_latencies_ms:
        label = "Recorded latency from image to box, ms (90th percentile of each second)"
        recorded += [charts.line(label, *np.array(timeline.flown_latencies_ms).T)]
    if recorded:
        parts += ["<h2>As recorded</h2><p>What the tracker published when the bag was made.</p>", *recorded]
    return parts


def _events(events: list[Event]) -> list[str]:
    parts = ["<h2>Selections, losses and recoveries</h2>"]
    parts += ["<p>The corner of each picture shows the tracker's best guess from close up.</p>"] * bool(events)
    for number, event in enumerate(events[:MAX_PICTURED_EVENTS], 1):
        heading = f"{'Loss' if event.is_loss else 'Selection'} at {event.time:.2f} s"
        if event.end is not None:
            heading += f": {event.outcome} after {event.end - event.time:.2f} s"
        elif event.is_loss:
            heading += ": not found again"
        figures = "".join(
            f'<figure><img alt="{caption}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
            f"<figcaption>{caption}: {time:.2f} s, frame {frame}</figcaption></figure>"
            for caption, time, frame, jpeg in event.pictures
        )
        parts += [f'<section id="event-{number}"><h3>{heading}</h3><div class="pictures">{figures}</div></section>']
    if len(events) > MAX_PICTURED_EVENTS:
        parts += [f"<p>{len(events) - MAX_PICTURED_EVENTS} later ones are counted above, but not shown.</p>"]
    return parts if events else [*parts, "<p>No target was selected.</p>"]
