"""From a box to the target's place on the ground, and from that to a velocity command. Free of ROS."""
