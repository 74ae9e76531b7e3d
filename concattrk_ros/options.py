"""Declaring a setting once, with its unit, range and meaning, for the API, ROS, the command line and the docs."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from concattrk_ros.errors import InputError

Self = TypeVar("Self", bound="Options")
UNSTATED = math.nan
"""The default of a number that has to come from the user. A ROS parameter keeps its type with it, unlike with None."""


@dataclass(frozen=True)
class Option:
    """A setting, whose type is that of its default."""

    name: str
    default: Any
    meaning: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    unit: str

    @property
    def optional(self) -> bool:
        return self.default is UNSTATED

    @property
    def allowed(self) -> str:
        if self.limits:
            kind = "a whole number" if isinstance(self.default, int) else "a number"
            return f"{kind} from {self.limits[0]:g} to {self.limits[1]:g} {self.unit}".strip()
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        return "true or false" if isinstance(self.default, bool) else "text"

    def checked(self, value: Any) -> Any:
        if self.optional and isinstance(value, float) and math.isnan(value):
            return UNSTATED
        if self.limits:
            kind = numbers.Integral if isinstance(self.default, int) else numbers.Real
            number = isinstance(value, kind) and not isinstance(value, bool)
            valid = number and self.limits[0] <= float(value) <= self.limits[1]
        else:
            valid = isinstance(value, type(self.default)) and (not self.choices or value in self.choices)
        if not valid:
            raise InputError(f"{self.name} must be {self.allowed}, not {value!r}")
        return type(self.default)(value)

    def parse(self, text: str) -> Any:
        """The value as typed on a command line."""
        value: Any = text
        if isinstance(self.default, bool):
            value = {"true": True, "false": False}.get(text.lower(), text)
        elif self.limits:
            try:
                value = type(self.default)(text)
            except ValueError:
                pass
        return self.checked(value)


def option(
    default: Any,
    meaning: str,
    limits: tuple[float, float] | None = None,
    unit: str = "",
    *,
    choices: tuple[str, ...] = (),
) -> Any:
    """A field of an `Options` dataclass. Numbers need `limits`."""
    return dataclasses.field(
        default=default, metadata={"meaning": meaning, "limits": limits, "choices": choices, "unit": unit}
    )


@dataclass(frozen=True)
class Options:
    """An immutable group of settings, every one of them valid."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.checked(getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {field.name: Option(field.name, field.default, **field.metadata) for field in dataclasses.fields(cls)}

    @classmethod
    def named(cls, name: str) -> Option:
        declared = cls.declared()
        if name not in declared:
            raise InputError(f"there is no setting {name!r}; the settings are {', '.join(declared)}")
        return declared[name]

    def changed(self: Self, changes: Mapping[str, Any]) -> Self:
        return dataclasses.replace(self, **{self.named(name).name: value for name, value in changes.items()})
