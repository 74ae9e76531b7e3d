"""ROS 2 and ROS 1 bags, read without ROS."""

from concattrk_ros.errors import needs

with needs("the bag reader", "pip install rosbags mcap zstandard"):
    import mcap  # noqa: F401
    import rosbags  # noqa: F401
    import zstandard  # noqa: F401
