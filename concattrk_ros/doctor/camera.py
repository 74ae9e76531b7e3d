"""RealSense cameras, as the kernel lists them. None is opened, so a driver that is running is not disturbed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from concattrk_ros.doctor.finding import Finding, note, ok, problem
from concattrk_ros.doctor.jetson import jetson_linux
from concattrk_ros.doctor.software import import_failure

USB3_MBIT_S = 5000
RULES = "99-realsense-libusb.rules"
WITH_AN_IMU = ("435i", "455", "456")
APTS_LIBRARY = "opt/ros/*/lib/**/librealsense2.so*"


def cameras(root: Path) -> Iterator[Finding]:
    products = sorted(root.glob("sys/bus/usb/devices/*/product"))
    devices = [product.parent for product in products if "RealSense" in _read(product)]
    if not devices:
        yield note("camera", "no RealSense is plugged into this machine")
        return
    for device in devices:
        name, speed = _read(device / "product"), float(_read(device / "speed"))
        node = root / "dev/bus/usb" / _read(device / "busnum").zfill(3) / _read(device / "devnum").zfill(3)
        if speed < USB3_MBIT_S:
            detail = f"{name} is on USB 2 ({speed:g} Mbit/s), too slow for 720p at 30 Hz"
            yield problem("camera", detail, "use a USB 3 port and cable, until `lsusb -t` shows 5000M")
        elif not os.access(node, os.R_OK | os.W_OK):
            fix = f"sudo cp librealsense/config/{RULES} /etc/udev/rules.d/ && sudo udevadm control --reload; plug it in"
            yield problem("camera", f"{name} cannot be opened by this user", fix + " again")
        elif any(model in name.lower() for model in WITH_AN_IMU) and _driver_needs_missing_hid(root):
            detail = f"apt's librealsense will not find {name}: JetPack 6's kernel has no driver for its IMU"
            fix = "build librealsense with -DFORCE_RSUSB_BACKEND=ON, as docs/setup.md describes for JetPack 6"
            yield problem("camera", detail, fix)
        else:
            yield ok("camera", f"{name} on USB 3")
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    if not any(Path(prefix, "share/realsense2_camera").is_dir() for prefix in prefixes):
        if import_failure("pyrealsense2"):
            fix = "sudo apt install ros-$ROS_DISTRO-realsense2-camera, or pip install pyrealsense2"
            yield problem("camera", "no RealSense driver is installed", fix)


def _driver_needs_missing_hid(root: Path) -> bool:
    """A kernel that was given the HID sensor modules lists the IMU's accelerometer."""
    if not (jetson_linux(root).startswith("36.") and any(root.glob(APTS_LIBRARY))):
        return False
    return "accel_3d" not in map(_read, root.glob("sys/bus/iio/devices/*/name"))


def _read(file: Path) -> str:
    return file.read_text(errors="replace").strip()
