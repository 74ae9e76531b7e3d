"""Small labelled datasets on disk."""

import cv2
import numpy as np

from support.scenes import FLIGHT, flight_frames, write_video


def write_boxes(path, boxes, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(f"{value:g}" for value in box) + "\n" for box in boxes))
    return path


def write_images(folder, pictures, pattern="{:04d}.jpg", first=1):
    folder.mkdir(parents=True, exist_ok=True)
    for number, rgb in enumerate(pictures, first):
        cv2.imwrite(str(folder / pattern.format(number)), rgb[..., ::-1])


def numbered_pictures(count):
    """Picture i is all of the grey i, modulo 256."""
    return [np.full((16, 16, 3), index % 256, np.uint8) for index in range(count)]


def flight(start, count):
    """A stretch of the demo flight: its pictures, and the red car's boxes."""
    return flight_frames(30)[start : start + count], np.round([FLIGHT.target(i) for i in range(start, start + count)])


def write_flights(folder, starts=(0, 8, 16), count=8):
    folder.mkdir(parents=True, exist_ok=True)
    for start in starts:
        pictures, boxes = flight(start, count)
        write_video(folder / f"flight {start}.mp4", pictures)
        write_boxes(folder / f"flight {start}.txt", boxes)
    return folder


def block(colour, box, size=(160, 120)):
    """A black picture with one rectangle, whose place any crop of it gives away."""
    picture, (x, y, w, h) = np.zeros((size[1], size[0], 3), np.uint8), box
    picture[y : y + h, x : x + w] = colour
    return picture
