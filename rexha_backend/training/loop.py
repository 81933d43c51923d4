"""The training loop of every model but the graph: schedule, validation, early stopping and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn

from rexha_backend.errors import InvalidInput
from rexha_backend.progress import progress
from rexha_backend.settings import TrainingSettings
from rexha_backend.store.database import batched
from rexha_backend.training.checkpoint import Checkpoint, Run

WARMUP_STEPS = 8
MIN_VALIDATIONS = 3  # in a run; a longer one has one an epoch
PATIENCE = 2  # validations in a row without a new best
CHECKPOINT_SECONDS = 30.0
CHECKPOINT_PAUSE = 30  # times the last checkpoint's duration, which for a whole model is seconds
LOSS_ROWS = 16  # so that a softmax over the vocabulary stays in the processor's cache


class Texts(Protocol):
    @property
    def input_ids(self) -> np.ndarray: ...

    @property
    def target_ids(self) -> np.ndarray: ...


E = TypeVar("E", bound=Texts)
Loss = Callable[[nn.Module, Sequence[E]], torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    """The learning rate warms up, then falls to zero as the steps or the seconds run out."""

    steps: int
    seconds: float
    learning_rate: float
    warmup_steps: int
    validations: int  # evenly spaced
    seed: int

    def done(self, run: Run) -> float:
        return min(1.0, max(run.steps / self.steps, run.seconds / self.seconds))

    def rate(self, run: Run) -> float:
        return self.learning_rate * min(1.0, (run.steps + 1) / self.warmup_steps) * (1 - self.done(run))


def descend(
    run: Run,
    next_loss: Callable[[], torch.Tensor],
    validate: Callable[[], float],
    schedule: Schedule,
    checkpoint: Checkpoint,
    accelerator: Accelerator,
) -> None:
    """Advance `run` until it stops, and leave the best weights in the model.

    A run that has a validation loss before its first step must beat that loss.
    """
    optimiser, losses = checkpoint.optimiser, run.validation_losses
    untrained = 0 if run.steps else len(losses)
    started, next_save = time.monotonic() - run.seconds, run.seconds + CHECKPOINT_SECONDS
    with progress("Training", 100, "%") as bar:
        while not run.stopped_by:
            optimiser.param_groups[0]["lr"] = schedule.rate(run)
            torch.manual_seed(schedule.seed + run.steps)  # so that a resumed run drops out the same units
            accelerator.backward(next_loss())
            if not accelerator.clip_grad_norm_(checkpoint.weights.values(), 1.0).isfinite():
                raise InvalidInput("Training diverged. Lower its learning_rate setting.")
            optimiser.step()
            optimiser.zero_grad()

            run.steps += 1
            # Every process must take the same decisions, so they share one clock.
            elapsed = torch.tensor(time.monotonic() - started, device=accelerator.device)
            run.seconds = accelerator.reduce(elapsed, "mean").item()
            done = schedule.done(run)

            if done * schedule.validations >= len(losses) - untrained + 1:
                losses.append(validate())
                bar.set_postfix(validation_loss=f"{losses[-1]:.3f}", refresh=False)
                since_best = len(losses) - 1 - int(np.argmin(losses))
                if since_best == 0:
                    checkpoint.keep_as_best()
                if done == 1:
                    run.stopped_by = "epochs" if run.steps == schedule.steps else "time"
                elif since_best >= PATIENCE:
                    run.stopped_by = "validation"
            if accelerator.is_main_process and (run.stopped_by or run.seconds >= next_save):
                saving = time.monotonic()
                checkpoint.save(run)
                pause = CHECKPOINT_PAUSE * (time.monotonic() - saving)
                next_save = run.seconds + max(CHECKPOINT_SECONDS, pause)
            bar.update(int(100 * done) - bar.n)
    checkpoint.restore_best()


def fit(
    model: nn.Module,
    loss: Loss[E],
    training: Sequence[E],
    validation: Sequence[E],
    settings: TrainingSettings,
    seconds: float,
    accelerator: Accelerator,
    checkpoint_file: Path,
    pooled_batches: int = 4,
) -> Run:
    """Train on texts for `settings.epochs` or `seconds`, whichever is less, and keep the best weights."""
    weights = trainable(model.to(accelerator.device).train())
    optimiser = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    checkpoint = Checkpoint(checkpoint_file, weights, optimiser)
    run = checkpoint.resume()
    parallel = accelerator.prepare(model)

    batch_size = settings.batch_size * accelerator.num_processes
    schedule = Schedule(
        steps=math.ceil(len(training) * settings.epochs / batch_size),
        seconds=seconds,
        learning_rate=settings.learning_rate,
        warmup_steps=WARMUP_STEPS,
        validations=max(MIN_VALIDATIONS, settings.epochs),
        seed=settings.seed,
    )
    lengths = [len(example.target_ids) for example in training]
    batches = _batches(lengths, batch_size, settings.seed, pooled_batches)
    for _ in range(run.steps):
        next(batches)

    def next_loss() -> torch.Tensor:
        batch = [training[i] for i in next(batches)[accelerator.process_index :: accelerator.num_processes]]
        run.examples += batch_size
        run.tokens += sum(len(example.input_ids) + len(example.target_ids) for example in batch)
        return loss(parallel, batch)

    def validate() -> float:
        return _validate(model, loss, validation, settings.batch_size, accelerator)

    descend(run, next_loss, validate, schedule, checkpoint, accelerator)
    model.eval()
    return run


def trainable(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def token_losses(logits: torch.Tensor, targets: Sequence[np.ndarray]) -> torch.Tensor:
    """The negative log-likelihood of each token of the targets, from logits [tokens, vocabulary]."""
    ids = torch.as_tensor(np.concatenate(targets), dtype=torch.long, device=logits.device)
    parts = zip(logits.split(LOSS_ROWS), ids.split(LOSS_ROWS), strict=True)
    return torch.cat(
        [nn.functional.cross_entropy(rows.float(), own, reduction="none") for rows, own in parts]
    )


def _batches(lengths: Sequence[int], size: int, seed: int, pooled_batches: int) -> Iterator[np.ndarray]:
    """Full batches without end, so that no process ever has an empty share. Each has similar lengths."""
    random, sizes = np.random.default_rng(seed), np.array(lengths)
    pool = size * min(max(len(lengths) // size, 1), pooled_batches)
    waiting = np.empty(0, np.int64)
    while True:
        while len(waiting) < pool:
            waiting = np.append(waiting, random.permutation(len(lengths)))
        chosen, waiting = waiting[:pool], waiting[pool:]
        yield from random.permutation(chosen[np.argsort(sizes[chosen], kind="stable")].reshape(-1, size))


@torch.no_grad()
def _validate(
    model: nn.Module, loss: Loss[E], examples: Sequence[E], batch_size: int, accelerator: Accelerator
) -> float:
    model.eval()
    total = torch.zeros((), device=accelerator.device)
    for batch in batched(examples[accelerator.process_index :: accelerator.num_processes], batch_size):
        total += len(batch) * loss(model, batch)
    model.train()
    return accelerator.reduce(total, "sum").item() / len(examples)
