from support.ros import wait_for  # isort: skip

from support.commands import assert_refused, concattrk
from support.scenes import FLIGHT, flight_frames


def test_the_command_selects_once_and_says_whether_it_was_taken(rig):
    rig.start_tracker()
    rig.show(flight_frames(2)[0], 1.0)
    for track_id in ("1", "2"):
        assert rig.run("select", FLIGHT.target(0)).wait() == 0
        assert rig.diagnostics()["track_id"] == track_id
    refused = rig.run("select", "900,5,30,30")
    assert refused.wait() == 1
    assert "did not take the selection" in refused.log
    assert wait_for(lambda: rig.diagnostics()["refused_selections"]) == "1"


def test_a_bad_box_is_refused_before_anything_is_sent():
    assert_refused(concattrk("select", "5,5,0,9"), "empty")
