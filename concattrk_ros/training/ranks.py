"""This process's place among those that `torchrun` started, which may be it alone."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import distributed

from concattrk_ros.errors import InputError


class Ranks(NamedTuple):
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def highest(self, values: Sequence[float]) -> list[float]:
        """Of each value, over all ranks. It goes through the CPU, so nobody waits for a GPU."""
        return self._reduced(values, "MAX")

    def mean(self, values: Sequence[float]) -> list[float]:
        return [total / self.size for total in self._reduced(values, "SUM")]

    def _reduced(self, values: Sequence[float], operation: str) -> list[float]:
        tensor = torch.tensor(values, dtype=torch.float64)
        if self.size > 1:
            distributed.all_reduce(tensor, getattr(distributed.ReduceOp, operation))
        return tensor.tolist()


@contextlib.contextmanager
def joined(device: str) -> Iterator[Ranks]:
    rank, count = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    on_gpu = device == "cuda" or (device == "auto" and torch.cuda.is_available())
    index = int(os.environ.get("LOCAL_RANK", 0))
    if on_gpu:
        if index >= torch.cuda.device_count():
            raise InputError(f"training needs GPU {index}, and torch sees {torch.cuda.device_count()} GPUs")
        torch.cuda.set_device(index)
        torch.backends.cudnn.benchmark = True
    if count > 1:
        distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo")
    try:
        yield Ranks(rank, count, torch.device("cuda", index) if on_gpu else torch.device("cpu"))
    finally:
        if count > 1:
            distributed.destroy_process_group()
