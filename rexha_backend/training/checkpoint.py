"""A training run's state, in one safetensors file that is replaced atomically."""

from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn


class Run(BaseModel):
    """How far training has come. With several processes, `tokens` counts the first one's."""

    steps: int = 0
    examples: int = 0
    tokens: int = 0
    seconds: float = 0.0
    validation_losses: list[float] = []
    stopped_by: str = ""


class Checkpoint:
    """Without a `path`, it only keeps the best weights, in memory."""

    def __init__(
        self, path: Path | None, weights: dict[str, nn.Parameter], optimiser: torch.optim.Optimizer
    ) -> None:
        self.path, self.weights, self.optimiser = path, weights, optimiser
        self.best: dict[str, Tensor] = {}

    def keep_as_best(self) -> None:
        self.best = {name: weight.detach().clone() for name, weight in self.weights.items()}

    def restore_best(self) -> None:
        for name, value in self.best.items():
            self.weights[name].data.copy_(value)

    def save(self, run: Run) -> None:
        if not self.path:
            return
        tensors = {f"best/{name}": value for name, value in self.best.items()}
        for name, weight in self.weights.items():
            tensors[f"weight/{name}"] = weight.detach()
            tensors |= {f"{part}/{name}": value for part, value in self.optimiser.state[weight].items()}
        partial = self.path.with_suffix(".partial")
        save_file(tensors, partial, metadata={"run": run.model_dump_json()})
        partial.replace(self.path)

    def resume(self) -> Run:
        """Load what `save` last wrote, if anything."""
        if not (self.path and self.path.exists()):
            return Run()
        moments: dict[int, dict[str, Tensor]] = {}
        order = {name: index for index, name in enumerate(self.weights)}
        for key, value in load_file(self.path).items():
            part, name = key.split("/")
            if part == "weight":
                self.weights[name].data.copy_(value)
            elif part == "best":
                self.best[name] = value
            else:
                moments.setdefault(order[name], {})[part] = value
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        with safe_open(self.path, "pt") as file:
            return Run.model_validate_json(file.metadata()["run"])
