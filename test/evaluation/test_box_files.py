import numpy as np
import pytest

from concattrk_ros.errors import InputError
from concattrk_ros.evaluation.box_files import read_boxes, read_flags

EXPECTED = [[1.5, 2, 30, 40], [np.nan] * 4, [-5, 6, 70, 80]]


def read(tmp_path, text):
    (tmp_path / "boxes.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_boxes(tmp_path / "boxes.txt")


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2,30,40\nNaN,NaN,NaN,NaN\n-5,6,70,80",
        "1.5\t2\t30\t40\r\n0\t0\t0\t0\r\n-5\t6\t70\t80\r\n\r\n",
        "\ufeff1.5 2  30 40\n-1 -1 -1 -1\n -5, 6, 70, 80,\n",
        "1,5;2;30;40\nnan;nan;nan;nan\n-5;6;70;80\n",
        "# labels\n[1.5, 2, 30, 40]\n[nan, nan, nan, nan]\n[-5, 6, 70, 80]\n",
        "x,y,w,h\n1.5,2,30,40\nNA,NA,NA,NA\n-5,6,70,80\n,,,\n",
        'Flight 3\n\n"Height","Frame","X","Y","Width","note"\n40,1,"1,5",2,30,"a, b"\n\n,2,,,,\n80,3,-5,6,70,\n',
    ],
)
def test_files_as_people_save_them_give_the_same_boxes(tmp_path, text):
    np.testing.assert_array_equal(read(tmp_path, text).boxes, EXPECTED)


def test_only_rows_in_the_state_tracking_are_reported(tmp_path):
    table = read(
        tmp_path,
        "frame,stamp,x,y,w,h,score,state,latency_ms\n0,0.0,1,2,3,4,1.0,tracking,5\n1,0.1,1,2,3,4,0.2,lost,6\n",
    )
    assert table.reported.tolist() == [True, False]
    assert (table.stamps.tolist(), table.scores.tolist(), table.latencies_ms.tolist()) == ([0, 0.1], [1, 0.2], [5, 6])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3,4\n1,2,3\n", "line 2: expected 4 values"),
        ("1,2,3,4,5,6,7,8\n", "line 1: expected 4 values"),
        ("1,2,3,4\n1,two,3,4\n", "line 2: y must be a number"),
        ("1,2,3,4\n\n1,2,3,4\n", "line 2 is empty"),
        ("1,2,-3,4\n", "line 1: box 1,2,-3,4 has a negative size"),
        ("1,2,inf,4\n", "line 1: .* far outside"),
        ("1,2,3,4\n1,nan,3,4\n", "line 2: .* incomplete"),
        ("frame,x,y,w,h\n0,1,2,3,4\n2,1,2,3,4\n", "line 3: expected frame 1, not 2"),
        ("x,y,w,h,state\n1,2,3,4,found\n", "line 2: state must be"),
        ("stamp,x,y,w,h\n,1,2,3,4\n", "line 2: stamp must be a number"),
        ("\n", "no boxes"),
        ("1,2,3,4".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"boxes.txt.*{cause}"):
        read(tmp_path, text)


def test_any_text_is_read_or_refused(tmp_path):
    random, pieces = np.random.RandomState(0), [*',,,;\t \n"-.#[\0', "1", "25", "nan", "x,y,w,h\n", "1,2,3,4\n", "é"]
    accepted = 0
    for _ in range(500):
        try:
            boxes = read(tmp_path, "".join(random.choice(pieces, random.randint(1, 9)))).boxes
        except InputError:
            continue
        accepted += 1
        assert (np.isnan(boxes).all(1) | (boxes[:, 2:] > 0).all(1)).all()
    assert accepted > 3


def test_flags_are_read_across_and_down(tmp_path):
    (tmp_path / "flags").write_text("0,1,\n8\n")
    assert read_flags(tmp_path / "flags").tolist() == [0, 1, 8]
    (tmp_path / "flags").write_text("0\nyes\n")
    with pytest.raises(InputError, match="line 2"):
        read_flags(tmp_path / "flags")
