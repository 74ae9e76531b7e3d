"""The settings of the nodes themselves. They need no ROS, so that docs and configs can be checked anywhere."""

from __future__ import annotations

from dataclasses import dataclass

from concattrk_ros.following.ground import GroundSettings
from concattrk_ros.options import Options, option
from concattrk_ros.tracking.camera import DepthSettings
from concattrk_ros.tracking.session import SessionSettings
from concattrk_ros.tracking.settings import ModelChoice, Settings


@dataclass(frozen=True)
class StartSettings(Options):
    initial_box: str = option("", "x,y,w,h of a target in the first frame that arrives. Empty waits for ~/select.")


@dataclass(frozen=True)
class OverlaySettings(Options):
    overlay_rate: float = option(15.0, "The overlay is drawn at about this rate at most.", (0.1, 120.0), "Hz")
    overlay_quality: int = option(70, "JPEG quality of the compressed overlay. Lower it for a slow link.", (1, 100))


@dataclass(frozen=True)
class ReplaySettings(Options):
    topic: str = option("", "A bag's image topic, if it has several.")
    depth_topic: str = option("", "A bag's depth, aligned to the images. Empty looks for a RealSense's.")
    odom_topic: str = option("", "The bag's odometry topic, where it has several.")
    selections: bool = option(True, "Repeat the selections that a bag recorded.")
    rate: float = option(1.0, "Speed, as a multiple of the recorded one.", (0.01, 100.0))
    loop: bool = option(False, "Start again at the end.")
    fps: float = option(30.0, "Frame rate of a source that has no stamps.", (0.1, 1000.0), "Hz")
    wait_for_subscriber: bool = option(True, "Hold the first frame until something listens.")


@dataclass(frozen=True)
class LaunchSettings(Options):
    params_file: str = option("", "For the tracker and the follower. Empty takes the shipped config/tracker.yaml.")
    namespace: str = option("", "For every node. Empty is none, or `replay` when a recording is played.")
    follow: bool = option(False, "Start the follower, which commands velocities.")
    view: bool = option(False, "Open the window in which the mouse picks the target.")
    rviz: bool = option(False, "Open rviz.")
    rviz_view: str = option("camera", "rviz's frame: the camera's, or the odometry's.", choices=("camera", "ground"))
    record: str = option("", "A folder to record a new, dated bag in.")


@dataclass(frozen=True)
class VehicleTopics(Options):
    odom: str = option("odom", "The body's pose, such as /mavros/local_position/odom.")
    cmd_vel: str = option("cmd_vel", "The follower's commands, such as /mavros/setpoint_velocity/cmd_vel.")


TRACKER_GROUPS = (ModelChoice, StartSettings, Settings, SessionSettings, DepthSettings, GroundSettings, OverlaySettings)
