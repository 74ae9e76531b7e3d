"""In flight: a RealSense camera, and the tracker on TensorRT."""

from __future__ import annotations

import os

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from concattrk_ros.ros.launching import operator_tools, our_node, set_environment, text, tracker_arguments, tracker_node
from concattrk_ros.ros.transport import fast_transport

TOPICS = {
    "image": "color/image_raw",
    "camera_info": "color/camera_info",
    "depth": "aligned_depth_to_color/image_raw",
}


def realsense_ros(context: LaunchContext) -> Node:
    given = context.launch_configurations
    depth = given["use_depth"] == "true"
    return Node(
        package="realsense2_camera",
        executable="realsense2_camera_node",
        namespace=given["namespace"] or None,
        name="camera",
        output="screen",
        parameters=[
            {
                "rgb_camera.color_profile": text(given["profile"]),
                "rgb_camera.profile": text(given["profile"]),  # Its name up to 4.54.
                "enable_depth": depth,
                "align_depth.enable": depth,
                "enable_sync": depth,
                **dict.fromkeys(("enable_infra1", "enable_infra2", "enable_gyro", "enable_accel"), False),
            }
        ],
        # From 4.55 its topics are under the node's name. This puts those of earlier releases there too.
        remappings=[(topic, f"camera/{topic}") for topic in TOPICS.values()],
    )


def pyrealsense2(context: LaunchContext) -> Node:
    given = context.launch_configurations
    parameters = {"profile": text(given["profile"]), "use_depth": given["use_depth"] == "true"}
    return our_node(context, "camera_node", parameters=[parameters])


DRIVERS = {"realsense-ros": realsense_ros, "pyrealsense2": pyrealsense2}


def nodes(context: LaunchContext) -> list[Action]:
    topics = {name: f"camera/{topic}" for name, topic in TOPICS.items()}
    return [
        *set_environment(fast_transport(os.environ)),
        DRIVERS[context.launch_configurations["driver"]](context),
        tracker_node(context, topics),
        *operator_tools(context, topics),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "driver", default_value="realsense-ros", choices=list(DRIVERS), description="What reads the camera."
            ),
            DeclareLaunchArgument("profile", default_value="1280x720x30", description="Width x height x frame rate."),
            DeclareLaunchArgument(
                "use_depth", default_value="true", choices=["true", "false"], description="Align depth, for ~/position."
            ),
            *tracker_arguments(backend="tensorrt"),
            OpaqueFunction(function=nodes),
        ]
    )
