import runpy
import sys

import cv2
import pytest

from concattrk_ros.errors import InputError
from support.scenes import LITE, ROOT

torch = pytest.importorskip("torch")

from concattrk_ros.networks.checkpoint import load_checkpoint, save_checkpoint
from concattrk_ros.runtime.bundle import CHECKPOINT, Bundle
from support.cttrack import shaken


@pytest.fixture(scope="module")
def tool():
    return runpy.run_path(str(ROOT / "tools" / "draw_attention.py"))


def test_the_shipped_model_attends_most_to_the_target(tool):
    network = load_checkpoint(Bundle.open("cttrack-tiny").folder / CHECKPOINT)[0]
    maps = tool["attention_maps"](network, *tool["flight_crops"](network))
    assert list(maps) == ["T-to-T", "S-to-S", "S-to-T"]
    assert maps["T-to-T"].sum().item() == pytest.approx(1)
    for heat in maps.values():
        side = round(len(heat) ** 0.5)
        assert all(abs(index - (side - 1) / 2) < 2 for index in divmod(heat.argmax().item(), side))


def test_each_model_gets_a_row(tool, tmp_path, monkeypatch):
    checkpoint, out = tmp_path / "small.safetensors", tmp_path / "maps.png"
    save_checkpoint(shaken(streams=(2, 3)), checkpoint, {})
    monkeypatch.setattr(sys, "argv", ["draw_attention", "cttrack-tiny", str(checkpoint), "--out", str(out)])
    tool["main"]()
    assert cv2.imread(str(out)).shape == (2 * 256, 5 * 256, 3)


def test_another_family_is_refused(tool):
    with pytest.raises(InputError, match="not a CTTrack"):
        tool["row"](LITE)
