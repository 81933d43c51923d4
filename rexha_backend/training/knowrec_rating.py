"""Settles KnowRec's rating head after training.

Training sees a handful of each item's ratings, which are mostly noise. This step uses all of them.
"""

from collections.abc import Sequence

import numpy as np
import torch

from rexha_backend.knowrec.model import KnowRec
from rexha_backend.llm.contract import Ids
from rexha_backend.store.database import batched
from rexha_backend.training.knowrec_data import Item, Lessons
from rexha_backend.training.precision import fastest_dtype, products_in

MAX_ITEMS = 2000
MAX_CHECKS = 256
PENALTIES = np.geomspace(1e-3, 1e3, 25)  # relative to the features' total variance


@torch.no_grad()
def settle(model: KnowRec, lessons: Lessons, training: Sequence[Item], validation: Sequence[Item]) -> None:
    """The product's first term becomes a ridge regression of an item's mean surprise on its states.

    The other terms are scaled down to what holds for the validation items, which training has not seen.
    """
    rated = [item for item in training if item.surprises][:MAX_ITEMS]
    for layer in (model.user, model.item):
        layer.weight[0] = layer.bias[0] = 0
    if len(rated) < 2:
        return
    states = _sides(model, [lessons.prompt(item, item.raters[0][0]) for item in rated])[:, 1]
    counts = np.array([len(item.surprises) for item in rated])
    means = np.array([np.mean(item.surprises) for item in rated])
    slope, intercept = ridge(
        states.double().cpu().numpy(), means, np.minimum(counts, np.quantile(counts, 0.9))
    )

    each = max(1, MAX_CHECKS // len(validation))
    checks = [(item, *rater) for item in validation for rater in item.raters[:each] if rater[1] is not None]
    trust = 0.0
    if checks:
        sides = _sides(model, [lessons.prompt(item, user_key) for item, user_key, _ in checks])
        learnt = model.rate(sides).cpu().numpy()
        left = np.array([surprise for *_, surprise in checks]) - sides[:, 1].cpu().numpy() @ slope - intercept
        trust = float(np.clip(learnt @ left / (learnt @ learnt + left.var() + 1e-12), 0, 1))
    model.item.weight *= trust
    model.item.bias *= trust
    model.item.weight[0], model.item.bias[0], model.user.bias[0] = torch.as_tensor(slope), intercept, 1


def ridge(features: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """A weighted linear fit, with the penalty whose leave-one-out error is least."""
    centre, mean = (np.average(values, axis=0, weights=weights) for values in (features, targets))
    roots = np.sqrt(weights)
    left, singular, right = np.linalg.svd((features - centre) * roots[:, None], full_matrices=False)
    wanted = (targets - mean) * roots
    powers, projected = singular**2, left.T @ wanted

    def error(penalty: float) -> float:
        kept = powers / (powers + penalty)
        leverage = left**2 @ kept + weights / weights.sum()
        return float(np.sum(((wanted - left @ (kept * projected)) / (1 - leverage)) ** 2))

    penalty = min(PENALTIES * max(powers.sum(), 1e-12), key=error)
    slope = right.T @ (singular / (powers + penalty) * projected)
    return slope, float(mean - centre @ slope)


def _sides(model: KnowRec, prompts: Sequence[Ids]) -> torch.Tensor:
    """[prompts, 2, width]"""
    device, found = model.bart.device, []
    for part in batched(prompts, 8):
        with products_in(fastest_dtype(device), device):
            states, batch = model.encode(part)
        found.append(batch.sides @ states.float())
    return torch.cat(found)
