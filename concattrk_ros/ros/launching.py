"""What the launch files share."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
    UnsetEnvironmentVariable,
)
from launch.events import Shutdown
from launch.events.process import ProcessExited
from launch.logging import launch_config
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from concattrk_ros.errors import ConcatTrkError, MissingDependencyError, one_line
from concattrk_ros.files import share_directory
from concattrk_ros.options import Option
from concattrk_ros.ros.launch_arguments import (
    FOLLOWERS,
    TRACKERS,
    Given,
    common_arguments,
    parsed,
    refuse_unknown,
    replays,
    stated,
)
from concattrk_ros.ros.recorder import new_bag, recorder_command
from concattrk_ros.ros.settings import VehicleTopics
from concattrk_ros.ros.transport import controller_transport

PACKAGE = "concattrk_ros"
RVIZ_CONFIGS = {"camera": "concattrk.rviz", "ground": "ground.rviz"}


def description(
    file: str, own: Sequence[Option], nodes: Callable[[Given], list[Action]], **defaults: str
) -> LaunchDescription:
    """That of a launch file which takes its `own` arguments and the common ones, and starts what `nodes` makes."""
    options = [*own, *common_arguments(**defaults)]

    def start(context: LaunchContext) -> list[Action]:
        try:
            if Path(file).name in (Path(word).name for word in sys.argv):  # An including file has arguments of its own.
                refuse_unknown(context.argv, options)
            return nodes(parsed(context.launch_configurations, options))
        except (ConcatTrkError, OSError) as error:
            return _fail(context, one_line(error))

    declared = [
        DeclareLaunchArgument(
            option.name, default_value="" if option.optional else str(option.default), description=option.meaning
        )
        for option in options
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def set_environment(variables: Mapping[str, str]) -> list[Action]:
    return [
        SetEnvironmentVariable(name, value) if value else UnsetEnvironmentVariable(name)
        for name, value in variables.items()
    ]


def as_parameters(values: Mapping[str, Any]) -> dict[str, Any]:
    """Text stays text, whatever YAML would make of it."""
    return {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in values.items()
    }


def node(given: Given, executable: str, package: str = PACKAGE, **options: Any) -> Node:
    """The namespace is always stated, as realsense-ros would otherwise take one of its own."""
    try:
        get_package_prefix(package)
    except PackageNotFoundError as error:
        remedy = f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"
        raise MissingDependencyError(f"{package} is not installed: {remedy}") from error
    return Node(package=package, executable=executable, namespace=given["namespace"], output="screen", **options)


def essential_node(given: Given, executable: str, name: str, package: str = PACKAGE, **options: Any) -> Node:
    """When it ends, so does the launch, and with a failure if it failed.

    Its `name` is stated because on Foxy a parameter file's section for that name would otherwise beat our parameters.
    """

    def on_exit(event: ProcessExited, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if event.returncode:
            return _fail(context, f"{name} failed with exit code {event.returncode}")
        return [EmitEvent(event=Shutdown(reason=f"{name} has ended"))]

    return node(given, executable, package, name=name, on_exit=on_exit, **options)


def tracker_and_tools(given: Given, remappings: Mapping[str, str], **parameters: Any) -> list[Action]:
    """The tracker, and what `follow`, `view`, `rviz` and `record` ask for. Tracking outlives the last three."""
    remappings = {**remappings, **{name: given[name] for name in VehicleTopics.declared() if name in given}}

    def ours(executable: str, name: str, shortcuts: Sequence[Option], **options: Any) -> Node:
        values = [given["params_file"], as_parameters({**parameters, **stated(given, shortcuts)})]
        return essential_node(given, executable, name, parameters=values, remappings=[*remappings.items()], **options)

    actions = [ours("tracker_node", "concattrk", TRACKERS)]
    if given["follow"]:
        transport = {} if replays(given) else controller_transport(os.environ)
        actions.append(ours("follower_node", "follower", FOLLOWERS, additional_env=transport))
    if given["view"]:
        actions.append(node(given, "concattrk", arguments=["view"]))
    if given["rviz"]:
        config = share_directory() / "config" / RVIZ_CONFIGS[given["rviz_view"]]
        actions.append(node(given, "rviz2", "rviz2", arguments=["-d", str(config)]))
    if given["record"]:
        bag = new_bag(Path(given["record"]).expanduser().absolute())
        distribution, scratch = os.environ.get("ROS_DISTRO", ""), Path(launch_config.log_dir)
        command = recorder_command(bag, given["namespace"], remappings, distribution, scratch)
        actions.append(ExecuteProcess(cmd=command, name="recorder", output="screen"))
    return actions


def _fail(context: LaunchContext, reason: str) -> list[Action]:
    """Launch exits with 1 once its loop's handler has been called. Raising would add a traceback on Foxy."""
    context.asyncio_loop.call_exception_handler({"message": f"concattrk: error: {reason}"})
    return [EmitEvent(event=Shutdown(reason=reason))]
