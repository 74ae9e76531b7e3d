"""Built engines on disk: one file per model, TensorRT version and GPU."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Mapping

from concattrk_ros.errors import BackendError
from concattrk_ros.files import cache_directory, replacing
from concattrk_ros.runtime.bundle import GRAPHS, Bundle


class EngineCache:
    """An archive of the three plans. Its checksums and its key keep a cut or foreign plan away from TensorRT."""

    def __init__(self, bundle: Bundle, tensorrt_version: str, gpu_name: str) -> None:
        platform = _file_name(f"tensorrt-{tensorrt_version}-{gpu_name}")
        self._key = f"{_file_name(bundle.name)}-{bundle.fingerprint}-{platform}"
        self.path = cache_directory() / "engines" / f"{self._key}.zip"
        self._timings_path = self.path.with_name(f"{platform}.timings")

    def read(self) -> dict[str, bytes]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.comment != self._key.encode():
                    raise BackendError(f"{self.path} was built for another model, TensorRT version or GPU")
                return {graph: archive.read(graph) for graph in GRAPHS}
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, OSError, RuntimeError, ValueError) as error:
            raise BackendError(f"{self.path} is damaged ({error})") from error

    def write(self, plans: Mapping[str, bytes]) -> None:
        with replacing(self.path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.comment = self._key.encode()
            for graph, plan in plans.items():
                archive.writestr(graph, plan)

    def read_timings(self) -> bytes:
        return self._timings_path.read_bytes() if self._timings_path.is_file() else b""

    def write_timings(self, timings: bytes) -> None:
        with replacing(self._timings_path) as draft:
            draft.write_bytes(timings)


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", text)
