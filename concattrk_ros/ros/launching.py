"""What the launch files share."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, ExecuteProcess, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from concattrk_ros.errors import InputError
from concattrk_ros.files import share_directory
from concattrk_ros.options import Option
from concattrk_ros.ros.settings import StartSettings
from concattrk_ros.tracking.settings import ModelChoice

PACKAGE = "concattrk_ros"
SHORTCUTS = (ModelChoice.named("model"), ModelChoice.named("backend"), StartSettings.named("initial_box"))
"""Parameters that are launch arguments too. One that is left empty keeps the parameter file's value."""
RECORDED = (
    *("image", "camera_info", "depth", "/diagnostics"),
    *(f"concattrk/{name}" for name in ("selected", "state", "box", "detections", "bearing", "position")),
)
BAG_PART_BYTES = 1 << 30


def tracker_arguments(**defaults: str) -> list[Action]:
    params_file = str(share_directory() / "config" / "tracker.yaml")
    return [
        DeclareLaunchArgument("params_file", default_value=params_file, description="The tracker's parameters."),
        DeclareLaunchArgument("namespace", default_value=defaults.get("namespace", ""), description="For every node."),
        *(
            DeclareLaunchArgument(option.name, default_value=defaults.get(option.name, ""), description=option.meaning)
            for option in SHORTCUTS
        ),
        *(
            DeclareLaunchArgument(name, default_value="false", description=f"true opens {what}.")
            for name, what in (("view", "the window in which the mouse picks the target"), ("rviz", "rviz"))
        ),
        DeclareLaunchArgument("record", default_value="", description="A folder to record a new, dated bag in."),
    ]


def operator_tools(context: LaunchContext, remappings: Mapping[str, str]) -> list[Action]:
    """What `view`, `rviz` and `record` ask for, given the tracker's remappings. Tracking outlives them."""
    given = context.launch_configurations
    common = {"namespace": given["namespace"] or None, "output": "screen"}
    tools = []
    if _switched_on(context, "view"):
        tools.append(Node(package=PACKAGE, executable="concattrk", arguments=["view"], **common))
    if _switched_on(context, "rviz"):
        config = str(share_directory() / "config" / "concattrk.rviz")
        tools.append(Node(package="rviz2", executable="rviz2", arguments=["-d", config], **common))
    if given["record"]:
        bag = Path(given["record"]).expanduser().absolute() / time.strftime("flight-%Y%m%d-%H%M%S")
        bag.parent.mkdir(parents=True, exist_ok=True)
        namespace = "/" + given["namespace"].strip("/")
        topics = [posixpath.join(namespace, remappings.get(topic, topic)) for topic in RECORDED]
        command = ["ros2", "bag", "record", "--output", str(bag), "--max-bag-size", str(BAG_PART_BYTES), *topics]
        tools.append(ExecuteProcess(cmd=command, name="recorder", output="screen"))
    return tools


def _switched_on(context: LaunchContext, name: str) -> bool:
    return bool(Option(name, False, "", None, (), "").parse(context.launch_configurations[name]))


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
