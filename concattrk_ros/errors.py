"""Failures that a user can act on. Each message is one line that names the cause."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


class ConcatTrkError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(ConcatTrkError, ValueError):
    """A frame, box, file or setting was refused."""


class BundleError(ConcatTrkError):
    """A model bundle or checkpoint is missing, damaged or too new."""


class BackendError(ConcatTrkError):
    """A back end failed to build or run a model."""


class MissingDependencyError(ConcatTrkError):
    """Something optional is needed here and is not on this machine."""


@contextlib.contextmanager
def needs(what: str, remedy: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ImportError as error:
        raise MissingDependencyError(f"{what} cannot be loaded ({one_line(error)}): {remedy}") from error


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())
