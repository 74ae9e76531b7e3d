import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags")

from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_HUMBLE)
FIRST_STAMP_S = 1_700_000_000


def write_bag(path, topics):
    """`topics` maps a name to (encoding, pictures); the encoding "png" makes compressed images."""
    types = STORE.types
    with Writer(path, **({"version": 8} if hasattr(Writer, "VERSION_LATEST") else {})) as writer:
        for topic, (encoding, pictures) in topics.items():
            kind = "sensor_msgs/msg/CompressedImage" if encoding == "png" else "sensor_msgs/msg/Image"
            connection = writer.add_connection(topic, kind, typestore=STORE)
            for index, pixels in enumerate(pictures):
                nanoseconds = FIRST_STAMP_S * 10**9 + index * 10**9 // 30
                stamp = types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
                header = types["std_msgs/msg/Header"](stamp, "camera")
                if encoding == "png":
                    message = types[kind](header, "png", cv2.imencode(".png", pixels[..., ::-1])[1].ravel())
                else:
                    data = np.frombuffer(pixels.tobytes(), np.uint8)
                    message = types[kind](header, *pixels.shape[:2], encoding, 0, pixels[0].nbytes, data)
                writer.write(connection, nanoseconds, STORE.serialize_cdr(message, kind))
    return path
