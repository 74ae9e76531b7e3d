"""Reading files of boxes: a benchmark's or a user's labels, and what `concattrk track` writes."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from concattrk_ros.errors import InputError
from concattrk_ros.tracking.result import State

BOX_COLUMNS = ("x", "y", "w", "h")
NUMBER_COLUMNS = (*BOX_COLUMNS, "frame", "track", "stamp", "score", "latency_ms")
ALIASES = {"left": "x", "top": "y", "width": "w", "height": "h"}
NO_VALUE = ("", "nan", "na", "n/a", "null", "none")
MAX_TITLE_LINES = 10
MAX_COORDINATE_PX = 1e6

_DELIMITERS = "\t;,"


class BoxTable(NamedTuple):
    """One entry per row of the file. A column that the file lacks is None."""

    boxes: np.ndarray
    """(N, 4): x, y, w, h. All four are NaN where the target is absent."""
    lines: np.ndarray
    """Each row's line in the file, from 1, for messages."""
    frames: np.ndarray | None = None
    tracks: np.ndarray | None = None
    stamps: np.ndarray | None = None
    scores: np.ndarray | None = None
    latencies_ms: np.ndarray | None = None
    states: list[State] | None = None

    @property
    def reported(self) -> np.ndarray:
        """Per row, whether it has a box that a controller would act on."""
        present = ~np.isnan(self.boxes[:, 0])
        return present if self.states is None else present & np.array([s is State.TRACKING for s in self.states])


def read_boxes(path: Path) -> BoxTable:
    """A file with one row for every frame, in order."""
    table = read_rows(path)
    if table.frames is not None:
        first = min(table.frames[0], 1)
        for row in np.flatnonzero(table.frames != first + np.arange(len(table.frames)))[:1]:
            raise InputError(
                f"{path}, line {table.lines[row]}: expected frame {first + row:g}, not {table.frames[row]:g}; "
                "every frame needs one row, with NaN where the target is absent"
            )
    return table


def read_rows(path: Path) -> BoxTable:
    """Rows of x, y, w, h alone, or a table under a header that names those columns among others."""
    lines = read_text(path).splitlines()
    start, names = _header(lines)
    rows: list[list[float]] = []
    line_numbers, states, gaps = [], [], []
    numeric = [(index, name) for index, name in enumerate(names) if name in NUMBER_COLUMNS]
    state_index = names.index("state") if "state" in names else None
    for number, line in enumerate(lines[start:], start + 1):
        if line.lstrip().startswith("#") or (start and line == lines[start - 1]):
            continue
        if not line.strip(_DELIMITERS + ' "'):
            gaps += [number] if rows else []
            continue
        if gaps and "frame" not in names:
            raise InputError(f"{path}, line {gaps[0]} is empty: remove it, or write NaN,NaN,NaN,NaN for no target")
        fields = _fields(line)
        try:
            if len(fields) < len(names) or any(fields[len(names) :]):
                raise ValueError(f"expected {len(names)} values ({','.join(names)[:80]}), not {line.strip()[:60]!r}")
            rows.append([_number(fields[index], name) for index, name in numeric])
            if state_index is not None:
                states.append(_state(fields[state_index]))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        line_numbers.append(number)
    if not rows:
        raise InputError(f"{path} has no boxes")
    columns = dict(zip((name for _, name in numeric), np.array(rows).T))
    boxes = _checked(np.stack([columns[name] for name in BOX_COLUMNS], 1), path, line_numbers)
    for name, values in columns.items():
        for row in np.flatnonzero(~np.isfinite(values) & ~np.isnan(boxes[:, 0]))[:1]:
            raise InputError(f"{path}, line {line_numbers[row]}: {name} must be a number, not {values[row]}")
    extras = (columns.get(name) for name in NUMBER_COLUMNS[4:])
    return BoxTable(boxes, np.array(line_numbers), *extras, states=states or None)  # type: ignore[misc]


def read_flags(path: Path) -> np.ndarray:
    """Whole numbers, on one line or on many, such as a benchmark's absence flags."""

    def flags() -> Iterator[int]:
        for number, line in enumerate(read_text(path).splitlines(), 1):
            for field in re.findall(r"[^\s,;]+", line):
                if not field.isdecimal():
                    raise InputError(f"{path}, line {number}: expected a whole number, not {field[:30]!r}")
                yield int(field)

    return np.array(list(flags()))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _header(lines: list[str]) -> tuple[int, list[str]]:
    """How many lines come before the rows, and the columns' names."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        names = [ALIASES.get(name, name) for name in (field.lower() for field in _fields(line.lstrip("# ")))]
        if all(names.count(name) == 1 for name in BOX_COLUMNS):
            while not names[-1]:
                names.pop()
            return number, names
    return 0, list(BOX_COLUMNS)


def _fields(line: str) -> list[str]:
    line = line.strip(" ").strip("[]()")[: csv.field_size_limit() - 1].replace("\0", "?")
    for delimiter in _DELIMITERS:
        if line.rstrip().count(delimiter) >= 3:
            return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    return re.split(r"\s*[,;]\s*|\s+", line.strip())


def _number(field: str, name: str) -> float:
    if name in ("frame", "track"):
        if not re.fullmatch(r"\d+([.,]0*)?", field):
            raise ValueError(f"{name} must be a whole number, not {field[:30]!r}")
    elif field.lower() in NO_VALUE:
        return math.nan
    try:
        return float(field.replace(",", "."))  # A comma inside a field is a decimal one.
    except ValueError:
        raise ValueError(f"{name} must be a number, not {field[:30]!r}") from None


def _state(field: str) -> State:
    try:
        return State(field.lower())
    except ValueError:
        raise ValueError(f"state must be one of {', '.join(map(str, State))}, not {field[:30]!r}") from None


def _checked(boxes: np.ndarray, path: Path, lines: list[int]) -> np.ndarray:
    """Benchmarks mark an absent target with NaN, with an empty box, or with -1 four times."""
    unknown, known = np.isnan(boxes), np.nan_to_num(boxes)
    absent = unknown.all(1) | (known == -1).all(1)
    for faulty, fault in (
        (unknown.any(1), "is incomplete"),
        ((np.abs(known) > MAX_COORDINATE_PX).any(1), "is far outside any image"),
        ((known[:, 2:] < 0).any(1), "has a negative size"),
    ):
        for row in np.flatnonzero(faulty & ~absent)[:1]:
            raise InputError(f"{path}, line {lines[row]}: box {','.join(f'{v:g}' for v in boxes[row])} {fault}")
    boxes[absent | (known[:, 2:] == 0).any(1)] = np.nan
    return boxes
