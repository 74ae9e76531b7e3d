"""One optimisation step, and the state that makes the next one exactly repeatable."""

from __future__ import annotations

import collections
from typing import Any

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from concattrk_ros.training.objective import Batch, Objective
from concattrk_ros.training.ranks import Ranks
from concattrk_ros.training.recipe import Recipe

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
FIRST_BF16_GPU = (8, 0)


class Learner:
    def __init__(self, objective: Objective, recipe: Recipe, ranks: Ranks) -> None:
        self._device, self._clip, on_gpu = ranks.device, recipe.optimizer.clip, ranks.device.type == "cuda"
        self.objective = objective.to(ranks.device).train()
        for parameter in objective.parameters():
            if parameter.ndim == 4:
                parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
        self.precision = recipe.run.precision
        if self.precision == "auto":
            self.precision = "fp32" if not on_gpu else "bf16"
            if on_gpu and torch.cuda.get_device_capability() < FIRST_BF16_GPU:
                self.precision = "fp16"
        self._scaler = torch.amp.GradScaler(ranks.device.type, enabled=self.precision == "fp16")
        self._trained = {name: p for name, p in objective.named_parameters() if p.requires_grad}
        self._optimizer = self._make_optimizer(recipe, fused=on_gpu)
        self._forward: Any = objective
        if ranks.size > 1:
            self._forward = DistributedDataParallel(objective, broadcast_buffers=False)
        if recipe.run.compile == "all":
            self._forward = torch.compile(self._forward, dynamic=False)

    def step(self, batch: Batch, rate: float) -> dict[str, Tensor]:
        """The loss and the objective's figures, still on the device."""
        for group in self._optimizer.param_groups:
            group["lr"] = rate * group["scale"]
        crops = {name: getattr(batch, name) for name in ("templates", "search")}
        batch = batch._replace(**{name: c.contiguous(memory_format=torch.channels_last) for name, c in crops.items()})
        with torch.autocast(self._device.type, PRECISIONS[self.precision], enabled=self.precision != "fp32"):
            loss, figures = self._forward(batch)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._trained.values(), self._clip)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._optimizer.zero_grad()
        return {name: value.detach().float() for name, value in {"loss": loss, **figures}.items()}

    def is_finite(self) -> bool:
        return bool(torch.stack([t.isfinite().all() for t in self.objective.state_dict().values()]).all())

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """Tensors at full precision, and the loss scaler's numbers."""
        tensors = {f"model/{name}": tensor for name, tensor in self.objective.state_dict().items()}
        for name, parameter in self._trained.items():
            moments = self._optimizer.state.get(parameter, {})
            tensors.update({f"optimizer/{name}/{key}": moment for key, moment in moments.items()})
        return tensors, self._scaler.state_dict()

    def restore(self, tensors: dict[str, Tensor], scaler: dict[str, Any]) -> None:
        model = {}
        for key, tensor in tensors.items():
            kind, name, *moment = key.split("/")
            if kind == "model":
                model[name] = tensor
            else:  # The fused optimiser needs each moment laid out in memory as its parameter is.
                parameter = self._trained[name]
                like = torch.empty_like(parameter) if moment != ["step"] else tensor.to(self._device)
                self._optimizer.state[parameter][moment[0]] = like.copy_(tensor)
        self.objective.load_state_dict(model)
        if scaler:
            self._scaler.load_state_dict(scaler)

    def _make_optimizer(self, recipe: Recipe, *, fused: bool) -> torch.optim.Optimizer:
        options, members = recipe.optimizer, collections.defaultdict(list)
        for name, parameter in self._trained.items():
            members[self.objective.rate_scale(name), self.objective.decays(name, parameter)].append(parameter)
        groups = [
            {"params": parameters, "scale": scale, "weight_decay": options.weight_decay * decays}
            for (scale, decays), parameters in members.items()
        ]
        if options.kind == "sgd":
            return torch.optim.SGD(groups, options.rate, options.momentum)
        return torch.optim.AdamW(groups, options.rate, (options.momentum, 0.999), fused=fused)
