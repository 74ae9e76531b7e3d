"""Built engines on disk: one file per model, TensorRT version and GPU."""

from __future__ import annotations

import re
import zipfile
import zlib
from typing import NamedTuple

from concattrk_ros.errors import BackendError
from concattrk_ros.files import cache_directory, replacing
from concattrk_ros.runtime.bundle import GRAPHS, Bundle

FP32_MARK = "fp32"
"""An empty member of the archive."""


class Plans(NamedTuple):
    by_graph: dict[str, bytes]
    fp16: bool


class EngineCache:
    """An archive of the three plans. Its checksums and its key keep a cut or foreign plan away from TensorRT."""

    def __init__(self, bundle: Bundle, tensorrt_version: str, gpu_name: str) -> None:
        platform = _file_name(f"tensorrt-{tensorrt_version}-{gpu_name}")
        self._key = f"{_file_name(bundle.name)}-{bundle.fingerprint}-{platform}"
        self.path = cache_directory() / "engines" / f"{self._key}.zip"
        self._timings_path = self.path.with_name(f"{platform}.timings")

    def read(self) -> Plans:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.comment != self._key.encode():
                    raise BackendError(f"{self.path} was built for another model, TensorRT version or GPU")
                return Plans({graph: archive.read(graph) for graph in GRAPHS}, FP32_MARK not in archive.namelist())
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, OSError, RuntimeError, ValueError) as error:
            raise BackendError(f"{self.path} is damaged ({error})") from error

    def write(self, plans: Plans) -> None:
        with replacing(self.path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.comment = self._key.encode()
            for graph, plan in plans.by_graph.items():
                archive.writestr(graph, plan)
            if not plans.fp16:
                archive.writestr(FP32_MARK, b"")

    def read_timings(self) -> bytes:
        return self._timings_path.read_bytes() if self._timings_path.is_file() else b""

    def write_timings(self, timings: bytes) -> None:
        with replacing(self._timings_path) as draft:
            draft.write_bytes(timings)


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", text)
