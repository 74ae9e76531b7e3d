"""Message packages with the fields of vision_msgs, in the layouts of Foxy and of Humble and later."""

from support.workspace import colcon_build

HEADER, POSE = "std_msgs/Header header", "geometry_msgs/PoseWithCovariance pose"
SIZE = ["float64 size_x", "float64 size_y"]
DETECTION = [HEADER, "ObjectHypothesisWithPose[] results", "BoundingBox2D bbox"]
LAYOUTS = {
    "foxy": {
        "BoundingBox2D": ["geometry_msgs/Pose2D center", *SIZE],
        "ObjectHypothesisWithPose": ["string id", "float64 score", POSE],
        "Detection2D": [*DETECTION, "sensor_msgs/Image source_img", "bool is_tracking", "string tracking_id"],
        "Detection2DArray": [HEADER, "Detection2D[] detections"],
    },
    "humble": {
        "Point2D": ["float64 x", "float64 y"],
        "Pose2D": ["Point2D position", "float64 theta"],
        "BoundingBox2D": ["Pose2D center", *SIZE],
        "ObjectHypothesis": ["string class_id", "float64 score"],
        "ObjectHypothesisWithPose": ["ObjectHypothesis hypothesis", POSE],
        "Detection2D": [*DETECTION, "string id"],
        "Detection2DArray": [HEADER, "Detection2D[] detections"],
    },
}
PACKAGE = """<package format="3">
  <name>vision_msgs</name><version>0.0.0</version><description>For tests</description>
  <maintainer email="tests@example.com">tests</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>"""
CMAKE = """cmake_minimum_required(VERSION 3.8)
project(vision_msgs)
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs sensor_msgs)
  find_package(${package} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${CMAKE_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(vision_msgs ${messages} DEPENDENCIES std_msgs geometry_msgs sensor_msgs)
ament_package()
"""


def build(workspace, layout):
    """Return the install prefix."""
    package = workspace / "src" / "vision_msgs"
    (package / "msg").mkdir(parents=True)
    (package / "package.xml").write_text(PACKAGE)
    (package / "CMakeLists.txt").write_text(CMAKE)
    for name, fields in LAYOUTS[layout].items():
        (package / "msg" / f"{name}.msg").write_text("\n".join(fields) + "\n")
    return colcon_build(workspace) / "vision_msgs"
