"""The `got10k` toolkit reads our result files from the same benchmark folders, and arrives at our figures."""

import numpy as np
import pytest

from concattrk_ros import State
from concattrk_ros.evaluation.box_files import BoxTable
from concattrk_ros.evaluation.layouts import load_sequences
from concattrk_ros.evaluation.one_pass import ResultFolder
from concattrk_ros.evaluation.summary import summarise
from support.labelled import numbered_pictures, write_boxes, write_images

experiments = pytest.importorskip("got10k.experiments")


@pytest.fixture
def random():
    return np.random.RandomState(0)


def true_boxes(random, count):
    return np.round(random.uniform((-10, -10, 20, 20), (200, 150, 90, 90), (count, 4)))


def our_figures(root, layout, results, random):
    sequences, folder = load_sequences(root, layout), ResultFolder(results, layout == "got10k")
    for sequence in sequences:
        count = len(sequence.truth)
        boxes = np.nan_to_num(sequence.truth, nan=30) + random.uniform(-18, 18, (count, 4))
        boxes[0], ones = sequence.truth[0], np.ones(count)
        table = BoxTable(boxes, ones, scores=ones, latencies_ms=ones, states=[State.TRACKING] * count)
        folder.write(sequence.name, "", table)
    return summarise({"ours": [folder.read(s.name) for s in sequences]}, sequences, layout, {})["trackers"]["ours"]


def their_figures(experiment):
    experiment.plot_curves = lambda *_: None
    return experiment.report(["ours"])["ours"]["overall"]


def assert_same_curves(ours, theirs):
    for name in ("success", "precision"):
        np.testing.assert_allclose(ours["curves"][f"{name}_curve"], theirs[f"{name}_curve"], atol=1e-12)
        assert 0.1 < ours["overall"][name] == pytest.approx(theirs[f"{name}_score"], abs=1e-12)


def test_dtb70(tmp_path, random):
    for name, count in (("Gull1", 40), ("Yacht2", 15)):
        write_boxes(tmp_path / "data" / name / "groundtruth_rect.txt", true_boxes(random, count))
        write_images(tmp_path / "data" / name / "img", numbered_pictures(count))
    ours = our_figures(tmp_path / "data", "dtb70", tmp_path / "DTB70" / "ours", random)
    assert_same_curves(
        ours, their_figures(experiments.ExperimentDTB70(*map(str, (tmp_path / "data", tmp_path, tmp_path))))
    )


def test_uav123_with_absent_targets(tmp_path, random):
    root = tmp_path / "data"
    for name, count in (("uav2", 133), ("uav5", 139)):
        boxes = true_boxes(random, count)
        boxes[20:50] = np.nan
        write_boxes(root / "anno" / "UAV123" / f"{name}.txt", boxes)
    for name in ("configSeqs.m", "ReadMe.txt", "DatasetAnnotation.pdf"):
        (root / name).touch()
    ours = our_figures(root, "uav123", tmp_path / "UAV123" / "ours", random)
    assert_same_curves(ours, their_figures(experiments.ExperimentUAV123(str(root), "UAV123", *[str(tmp_path)] * 2)))


def test_got10k_with_covered_targets_and_boxes_past_the_border(tmp_path, random):
    root, names = tmp_path / "data", ("GOT-10k_Val_000001", "GOT-10k_Val_000002")
    for name, count in zip(names, (40, 15)):
        folder = write_boxes(root / "val" / name / "groundtruth.txt", true_boxes(random, count)).parent
        write_images(folder, numbered_pictures(count), "{:08d}.jpg")
        (folder / "meta_info.ini").write_text("[METAINFO]\nresolution: (220, 170)\n")
        for labels in ("cover", "absence", "cut_by_image"):
            write_boxes(folder / f"{labels}.label", random.randint(0, 4, (count, 1)))
    (root / "val" / "list.txt").write_text("\n".join(names))
    ours = our_figures(root / "val", "got10k", tmp_path / "GOT-10k" / "ours", random)["overall"]
    theirs = their_figures(experiments.ExperimentGOT10k(str(root), "val", *[str(tmp_path)] * 2))
    assert (ours["ao"], ours["sr50"], ours["sr75"]) == pytest.approx(
        (theirs["ao"], theirs["sr"], theirs["succ_curve"][75])
    )
