"""In flight: a RealSense camera, and the tracker on TensorRT."""

from __future__ import annotations

import os

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from concattrk_ros.ros.launching import set_environment, text, tracker_arguments, tracker_node
from concattrk_ros.ros.transport import fast_transport
from launch import Action, LaunchContext, LaunchDescription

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


def nodes(context: LaunchContext) -> list[Action]:
    tracker = tracker_node(context, {name: f"camera/{topic}" for name, topic in TOPICS.items()})
    return [*set_environment(fast_transport(os.environ)), realsense_ros(context), tracker]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("profile", default_value="1280x720x30", description="Width x height x frame rate."),
            DeclareLaunchArgument(
                "use_depth", default_value="true", choices=["true", "false"], description="Align depth, for ~/position."
            ),
            *tracker_arguments(backend="tensorrt"),
            OpaqueFunction(function=nodes),
        ]
    )
