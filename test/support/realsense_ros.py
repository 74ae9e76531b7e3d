"""Stands in for realsense-ros, which no package index has, in one thing only: how a release names its topics."""

import sys

import rclpy
from sensor_msgs.msg import Image

RELEASES = {"4.51": ("/", ""), "4.55": ("/camera", "~/")}
"""The node's own namespace, and what its topics start with."""

if __name__ == "__main__":
    namespace, prefix = RELEASES[sys.argv[1]]
    rclpy.init()
    node = rclpy.create_node("camera", namespace=namespace)
    publisher = node.create_publisher(Image, f"{prefix}color/image_raw", 1)
    image = Image(height=48, width=64, step=64, encoding="mono8", data=bytes(64 * 48))
    node.create_timer(0.1, lambda: publisher.publish(image))
    rclpy.spin(node)
