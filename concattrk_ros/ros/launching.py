"""What the launch files share."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from concattrk_ros.errors import InputError
from concattrk_ros.files import share_directory
from concattrk_ros.ros.settings import StartSettings
from concattrk_ros.tracking.settings import ModelChoice
from launch import Action, LaunchContext

PACKAGE = "concattrk_ros"
SHORTCUTS = (ModelChoice.named("model"), ModelChoice.named("backend"), StartSettings.named("initial_box"))
"""Parameters that are launch arguments too. One that is left empty keeps the parameter file's value."""


def tracker_arguments(**defaults: str) -> list[Action]:
    params_file = str(share_directory() / "config" / "tracker.yaml")
    return [
        DeclareLaunchArgument("params_file", default_value=params_file, description="The tracker's parameters."),
        DeclareLaunchArgument("namespace", default_value=defaults.get("namespace", ""), description="For every node."),
        *(
            DeclareLaunchArgument(option.name, default_value=defaults.get(option.name, ""), description=option.meaning)
            for option in SHORTCUTS
        ),
    ]


def set_environment(variables: Mapping[str, str]) -> list[Action]:
    return [SetEnvironmentVariable(name, value) for name, value in variables.items()]


def text(value: str) -> ParameterValue:
    """A parameter that stays text, whatever YAML would make of it."""
    return ParameterValue(value, value_type=str)


def our_node(context: LaunchContext, executable: str, **options: Any) -> Node:
    """When it ends, so does the launch: a camera is not left running for a tracker that failed."""
    namespace = context.launch_configurations["namespace"] or None
    return Node(
        package=PACKAGE, executable=executable, namespace=namespace, output="screen", on_exit=Shutdown(), **options
    )


def tracker_node(context: LaunchContext, remappings: Mapping[str, str], **parameters: Any) -> Node:
    given = context.launch_configurations
    if not Path(given["params_file"]).is_file():
        raise InputError(f"params_file {given['params_file']} does not exist")
    parameters.update({option.name: text(given[option.name]) for option in SHORTCUTS if given[option.name]})
    return our_node(
        context, "tracker_node", parameters=[given["params_file"], parameters], remappings=list(remappings.items())
    )
