"""The result of a check."""

from __future__ import annotations

from typing import NamedTuple


class Finding(NamedTuple):
    level: str
    subject: str
    detail: str
    fix: str = ""

    def __str__(self) -> str:
        line = f"{self.level:<8}{self.subject:<13} {self.detail}"
        return f"{line}\n{'':<22}fix: {self.fix}" if self.fix else line


def ok(subject: str, detail: str) -> Finding:
    return Finding("ok", subject, detail)


def note(subject: str, detail: str, fix: str = "") -> Finding:
    """Something that only some uses need."""
    return Finding("note", subject, detail, fix)


def problem(subject: str, detail: str, fix: str) -> Finding:
    return Finding("PROBLEM", subject, detail, fix)
