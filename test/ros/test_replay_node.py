from support.ros import Rig, wait_for  # isort: skip

from rosgraph_msgs.msg import Clock

from concattrk_ros.ros.boxes import box_of
from support.bags import FIRST_STAMP_S, write_bag
from support.commands import COMMAND, assert_refused, concattrk
from support.scenes import FLIGHT, flight_frames


def test_a_bag_plays_into_the_tracker_in_the_replay_namespace(tmp_path):
    bag = write_bag(tmp_path / "flight", {"/camera/image": ("rgb8", flight_frames(30))})
    with Rig("/replay") as rig:
        rig.listen(Clock, "clock")
        rig.start_tracker(initial_box=f"'{FLIGHT.target(0)}'")
        # Slowly, because discovering a third process can take three seconds.
        assert rig.spawn([*COMMAND, "replay", bag, "--ros-args", "-p", "rate:=0.25"]).popen.wait(60) == 0
        last = wait_for(lambda: rig.heard["box"])[-1]
        assert last.header.stamp == rig.heard["clock"][-1].clock
        assert last.header.stamp.sec == FIRST_STAMP_S
        assert box_of(last).iou(FLIGHT.target(29)) > 0.6


def test_a_missing_recording_gets_one_line(tmp_path):
    assert_refused(concattrk("replay", tmp_path / "none"), "does not exist")
