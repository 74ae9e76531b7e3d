"""What to ask of a RealSense."""

from __future__ import annotations

import re
from dataclasses import dataclass

from concattrk_ros.errors import InputError
from concattrk_ros.options import Options, option


@dataclass(frozen=True)
class CameraSettings(Options):
    profile: str = option("1280x720x30", "Width, height and frame rate of the colour stream.")
    use_depth: bool = option(True, "Also stream depth, aligned to colour.")
    serial: str = option("", "The camera's serial number, where there are several. It may start with an underscore.")
    recording: str = option("", "Play this librealsense recording in place of a camera, then end.")
    loop: bool = option(False, "Start the recording again at its end.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"\d{2,4}[x,]\d{2,4}[x,]\d{1,3}", self.profile):
            raise InputError(f"profile must be like 1280x720x30, not {self.profile!r}")

    @property
    def mode(self) -> list[int]:
        return [int(number) for number in re.split("[x,]", self.profile)]
