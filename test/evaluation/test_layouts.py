import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.layouts import load_sequences
from support.labelled import numbered_pictures, write_boxes, write_flights, write_images

BOX = (1, 2, 8, 9)


def by_name(*arguments):
    return {sequence.name: sequence for sequence in load_sequences(*arguments)}


def greys(sequence):
    return [int(frame.pixels[0, 0, 0]) for frame, _ in sequence]


def test_otb_has_start_frames_two_targets_and_an_empty_file(tmp_path):
    for name, images, files in (
        ("David", 303, {"": 3}),
        ("Diving", 5, {"": 3}),
        ("Jogging", 2, {".1": 2, ".2": 2}),
        ("Human4", 2, {".1": 0, ".2": 2}),
    ):
        write_images(tmp_path / name / "img", numbered_pictures(images))
        for suffix, count in files.items():
            write_boxes(tmp_path / name / f"groundtruth_rect{suffix}.txt", [BOX] * count, "\t")
    write_boxes(tmp_path / "att" / "jogging-2.txt", [(0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0)])
    sequences = by_name(tmp_path, "otb")
    assert list(sequences) == ["David", "Diving", "Human4", "Jogging.1", "Jogging.2"]
    assert greys(sequences["David"]) == [299 - 256, 300 - 256, 301 - 256]
    assert greys(sequences["Diving"]) == [0, 1, 2]
    assert (sequences["Jogging.1"].attributes, sequences["Jogging.2"].attributes) == ((), ("OPR", "OCC"))


def test_uav123_cuts_sub_sequences_from_one_folder(tmp_path):
    write_images(tmp_path / "data_seq" / "UAV123_10fps" / "bird1", numbered_pictures(9), "{:06d}.jpg")
    labels = tmp_path / "anno" / "UAV123_10fps"
    write_boxes(labels / "bird1_2.txt", [BOX, [np.nan] * 4, BOX])
    write_boxes(labels / "att" / "bird1_2.txt", [[1] + [0] * 10 + [1]])
    with pytest.raises(InputError, match=r"configSeqs.m.*start frame of bird1_2"):
        load_sequences(tmp_path, "uav123-10fps")
    entry = "struct('name','bird1_{}','path','D:\\bird1\\','startFrame',{},'endFrame',{},'nz',6),...\n"
    (tmp_path / "configSeqs.m").write_text(entry.format(1, 1, 3) + entry.format(2, 6, 8))
    (sequence,) = load_sequences(tmp_path, "uav123-10fps")
    assert (greys(sequence), sequence.attributes) == ([5, 6, 7], ("SV", "SOB"))
    assert [stamp for _, stamp in sequence] == pytest.approx([0, 0.1, 0.2])


def test_lasot_keeps_its_test_split_and_applies_both_absence_flags(tmp_path):
    for name in ("cat-1", "cat-2"):
        folder = write_boxes(tmp_path / "cat" / name / "groundtruth.txt", [BOX] * 4).parent
        (folder / "full_occlusion.txt").write_text("0,1,0,0")
        (folder / "out_of_view.txt").write_text("0,0,0,1")
    (tmp_path / "testing_set.txt").write_text("cat-2\n")
    (sequence,) = load_sequences(tmp_path, "lasot")
    assert (sequence.name, np.isnan(sequence.truth[:, 0]).tolist()) == ("cat-2", [False, True, False, True])
    (folder / "out_of_view.txt").write_text("0,0")
    with pytest.raises(InputError, match="2 flags for 4 boxes"):
        load_sequences(tmp_path, "lasot")


def test_a_runs_own_output_labels_only_its_tracked_frames_and_never_outranks_a_text_file(tmp_path):
    write_flights(tmp_path, starts=(0,), count=2)
    (tmp_path / "flight 0.csv").write_text("x,y,w,h,state\n1,2,8,9,tracking\n1,2,8,9,uncertain\n")
    assert load_sequences(tmp_path)[0].first_box != BOX
    (tmp_path / "flight 0.txt").unlink()
    np.testing.assert_array_equal(load_sequences(tmp_path)[0].truth, [BOX, [np.nan] * 4])


@pytest.mark.parametrize("count", [29, 31])
def test_labels_that_are_one_frame_off_are_refused(tmp_path, count):
    write_flights(tmp_path, starts=(0,), count=30)
    write_boxes(tmp_path / "flight 0.txt", [BOX] * count)
    with pytest.raises(InputError, match=f"{count} boxes for 30 frames"):
        list(load_sequences(tmp_path)[0])


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="is its layout one of the others"):
        load_sequences(tmp_path)
    write_flights(tmp_path, starts=(0,), count=2)
    with pytest.raises(InputError, match=r"matches 'car\*'"):
        load_sequences(tmp_path, only=["flight*", "car*"])
    (tmp_path / "flight 0.txt").unlink()
    with pytest.raises(InputError, match=r"has no flight 0.txt"):
        load_sequences(tmp_path)
