"""Where the package's own files are, and how it writes files without risking earlier ones."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from concattrk_ros.errors import ConcatTrkError, InputError


def share_directory() -> Path:
    """The folder that holds `models/` and `config/`: a checkout's root, or `share/concattrk_ros` of an install."""
    package = Path(__file__).resolve().parent
    for folder in [package.parent, *(parent / "share" / package.name for parent in package.parents)]:
        if (folder / "package.xml").is_file():
            return folder
    raise ConcatTrkError(f"no share/{package.name} folder above {package}: reinstall the package")


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "concattrk"


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at; it becomes `target` only if the block succeeds."""
    if target.exists() and not (target.is_file() or target.is_dir()):
        yield target  # A pipe or a device such as /dev/stdout has nothing to lose, and must not be replaced.
        return
    target = target.resolve()
    if target.is_dir():
        raise InputError(f"cannot write {target}: a folder of that name exists")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error
    try:
        draft = staging / target.name
        yield draft
        for file in draft.iterdir() if draft.is_dir() else [draft]:
            with file.open("rb") as written:
                os.fsync(written.fileno())  # Drones lose power: never rename ahead of the data.
        draft.replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def refuse_clashes(paths: Mapping[str, Path | None]) -> None:
    """Refuse an output that would replace an input or another output. The keys say what each path is for."""
    roles: dict[Path, str] = {}
    for role, path in paths.items():
        if path and roles.setdefault(path.resolve(), role) != role:
            raise InputError(f"{role} and {roles[path.resolve()]} are the same file, {path}")
