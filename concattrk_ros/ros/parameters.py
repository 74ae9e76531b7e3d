"""A group of settings as ROS parameters."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any, Callable, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from concattrk_ros.errors import InputError
from concattrk_ros.options import Option, Options

Group = TypeVar("Group", bound=Options)

logger = logging.getLogger(__name__)


class Parameters:
    """Declares groups of settings on a node, and keeps each in step with its parameters."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._live: list[tuple[Options, Callable[[Any], None]]] = []
        # The only way to see a bad value before rclpy answers it with a traceback, or a misspelt name at all.
        self._given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}

    def given(self, group: type[Options]) -> dict[str, Any]:
        """The settings of the group that were set at start-up, not yet checked."""
        return _values_for(group, self._given)

    def fixed(self, defaults: Group) -> Group:
        """The group as it was given at start-up."""
        return self._declare(defaults, read_only=True)

    def live(self, defaults: Group, apply: Callable[[Group], None]) -> None:
        """Call `apply` with the group now, and again after each change."""
        group = self._declare(defaults, read_only=False)
        self._live.append((group, apply))
        apply(group)

    def finish(self, *others: type[Options]) -> None:
        """Call once every group is declared. `others` are those of a node that shares this one's parameter file."""
        theirs = [name for group in others for name in group.declared()]
        for name in self._given:
            if not (self._node.has_parameter(name) or name in theirs or name.startswith("qos_overrides.")):
                logger.warning("there is no parameter '%s': it is ignored", name)
        self._node.add_on_set_parameters_callback(self._on_set)

    def _declare(self, defaults: Group, *, read_only: bool) -> Group:
        group = defaults.changed(self.given(type(defaults)))
        for name, value in dataclasses.asdict(group).items():
            self._node.declare_parameter(name, value, _describe(group.named(name), read_only), ignore_override=True)
        return group

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {parameter.name: parameter.value for parameter in parameters}
        try:
            changed = [(group.changed(_values_for(type(group), values)), apply) for group, apply in self._live]
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        for (before, _), (after, apply) in zip(self._live, changed):
            if after != before:
                apply(after)
        self._live = changed
        return SetParametersResult(successful=True)


def _values_for(group: type[Options], values: dict[str, Any]) -> dict[str, Any]:
    declared = group.declared()
    return {name: _as_meant(declared[name], value) for name, value in values.items() if name in declared}


def _as_meant(option: Option, value: Any) -> Any:
    """Undo what YAML makes of text: `off` becomes false, and a box in brackets a list."""
    if value is False and "off" in option.choices:
        return "off"
    if isinstance(option.default, str) and isinstance(value, Sequence) and not isinstance(value, str):
        return ",".join(map(str, value))
    return value


def _describe(option: Option, read_only: bool) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=option.meaning, additional_constraints=option.allowed, read_only=read_only
    )
    if hasattr(descriptor, "dynamic_typing"):  # So that `1` is as good as `1.0`. Foxy never checks types.
        descriptor.dynamic_typing = not read_only
    if option.limits and not option.optional:
        low, high = option.limits
        if isinstance(option.default, int):
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
