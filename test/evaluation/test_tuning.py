import json
import shutil

import pytest

pytest.importorskip("optuna")

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation import tuning
from concattrk_ros.evaluation.metrics import Interval
from concattrk_ros.runtime.bundle import Bundle
from concattrk_ros.tracking.settings import Settings
from support.commands import concattrk
from support.labelled import write_boxes
from support.scenes import FLIGHT, LITE, ROOT, flight_frames, write_video


def test_a_bad_setting_is_replaced_in_the_bundle(tmp_path):
    bundle = shutil.copytree(ROOT / "models" / LITE, tmp_path / "mine")
    manifest = json.loads((bundle / "manifest.json").read_text())
    manifest["settings"].update(window=1.0, size_rate=0.5)
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    for name, frames in (("a", range(0, 30, 5)), ("b", range(29, 0, -5))):
        write_video(tmp_path / f"{name}.mp4", [flight_frames(30)[index] for index in frames])
        write_boxes(tmp_path / f"{name}.txt", map(FLIGHT.target, frames))
    process = concattrk("tune", bundle, tmp_path, "--search", "window=0.1:0.4", "--trials", 2, "--backend", "cpu")
    assert "on 1 held-out sequences" in process.stdout, process.stderr
    settings = Bundle.open(bundle).settings
    assert 0.1 <= settings["window"] <= 0.4
    assert settings["size_rate"] == 0.5


def test_a_gain_that_does_not_hold_out_is_no_gain():
    gain, loss = Interval(0.1, 0, 0.2), Interval(-0.01, -0.1, 0.1)
    assert tuning.Outcome({"window": 0.2}, gain, gain).is_better
    assert not tuning.Outcome({"window": 0.2}, gain, loss).is_better


def test_every_setting_has_a_range_within_its_limits_around_its_value():
    present = Settings()
    assert {*tuning.PAPERS_SETTINGS, "lost_score"} <= set(tuning.search_space([], present))
    for name, distribution in tuning.search_space(list(Settings.declared()), present).items():
        if limits := Settings.named(name).limits:
            assert limits[0] <= distribution.low <= getattr(present, name) <= distribution.high <= limits[1]
        else:
            assert getattr(present, name) in distribution.choices


@pytest.mark.parametrize("request_", ["window=0.5:0.2", "window=0.5", "window=0:2", "refresh_rule=0:1", "nothing"])
def test_a_bad_range_is_refused(request_):
    with pytest.raises(InputError):
        tuning.search_space([request_], Settings())


def test_held_out_sequences_are_spread_and_never_searched():
    assert tuning.split(list(range(10)), 0.3) == ([0, 2, 3, 4, 6, 7, 9], [1, 5, 8])
    assert tuning.split([0], 0) == ([0], [])
    with pytest.raises(InputError, match="--hold-out 0"):
        tuning.split([0], 0.3)
