"""Fits KnowRec's dot product to all the ratings, with the encoder alone.

Joint training affords a few ratings of each item, which are mostly noise. Here each item and each shopper
is encoded once, and the two projections are then solved for.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
import torch
from torch import nn

from rexha_backend.llm.contract import Ids
from rexha_backend.methods.knowrec.biases import MIN_ITEMS, item_weights, ridge
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.examples import Examples, Item
from rexha_backend.methods.knowrec.model import KnowRec
from rexha_backend.progress import progress
from rexha_backend.store.database import batched
from rexha_backend.training.precision import fastest_dtype, products_in

MAX_SHOPPERS, MAX_RATINGS = 2000, 100_000
RANK = 16  # of the interaction between a shopper and an item
BATCH_SIZE = 16


@torch.no_grad()
def fit_rating(
    model: KnowRec, items: Sequence[Item], missed: np.ndarray, card: Card, maker: Examples
) -> None:
    """`missed` is what the fact biases leave of each item's mean. The last dimension predicts that."""
    for weight in (*model.user.parameters(), *model.item.parameters()):
        weight.zero_()
    if len(items) < MIN_ITEMS:
        return
    counts = Counter(user for item in items for user, surprise in item.raters if surprise is not None)
    # A shopper with one rating has no other purchase to be known by.
    shoppers = [user for user, count in counts.most_common(MAX_SHOPPERS) if count > 1] or [min(counts)]
    ordered = [(item.family, *card.ordered(item.described)[1:]) for item in items]
    pairs = list(islice(zip(cycle(shoppers), cycle(ordered)), max(len(shoppers), len(items))))
    names = [maker.purchases(user, family) for user, (family, _, _) in pairs]
    prompts = [model.inputs.pair(own, *item[1:]) for own, (_, item) in zip(names, pairs, strict=True)]
    sides = _encode(model, prompts)
    users, states = sides[: len(shoppers), 0], sides[: len(items), 1]

    alone = ridge(states, missed, item_weights([item.surprises for item in items]))
    _assign(model.user, slice(-1, None), np.zeros((1, users.shape[1])), np.ones(1))
    _assign(model.item, slice(-1, None), alone.slopes[None], np.array([alone.intercept]))

    # A purchase's own title would give its rating away.
    rows = {user: at for at, user in enumerate(shoppers) if names[at]}
    ratings = [
        (rows[user], at, surprise - mean)
        for at, (item, mean) in enumerate((item, np.mean(item.surprises)) for item in items)
        for user, surprise in item.raters
        if surprise is not None and user in rows and item.title not in names[rows[user]]
    ][:MAX_RATINGS]
    if len(ratings) < RANK**2:
        return
    who, what, left = map(np.array, zip(*ratings, strict=True))
    user_axes, item_axes = _axes(users[list(rows.values())]), _axes(states)
    products = (users @ user_axes.T)[who, :, None] * (states @ item_axes.T)[what, None, :]
    slopes = ridge(products.reshape(len(left), -1), left, np.ones(len(left))).slopes
    rank = slice(len(user_axes))
    _assign(model.user, rank, user_axes, np.zeros(len(user_axes)))
    _assign(model.item, rank, slopes.reshape(len(user_axes), -1) @ item_axes, np.zeros(len(user_axes)))


def _encode(model: KnowRec, prompts: Sequence[Ids]) -> np.ndarray:
    """[prompts, 2, width]: the mean states of the shopper's tokens, and of the item's."""
    device, sides = model.bart.device, np.zeros((len(prompts), 2, model.bart.config.d_model))
    by_length = sorted(range(len(prompts)), key=lambda at: len(prompts[at]))
    with progress("Rating", len(prompts), "pair") as bar:
        for part in batched(by_length, BATCH_SIZE):
            with products_in(fastest_dtype(device), device):
                states, batch = model.encode([prompts[at] for at in part])
            sides[list(part)] = (batch.sides @ states.float()).cpu().numpy()
            bar.update(len(part))
    return sides


def _axes(states: np.ndarray) -> np.ndarray:
    """[RANK at most, width]: the main directions across the mean, which maps to 0 as a stranger does."""
    mean = states.mean(axis=0)
    across = states - np.outer(states @ mean, mean) / (mean @ mean)
    return np.linalg.svd(across, full_matrices=False)[2][: max(min(RANK, len(states) - 1), 1)]


def _assign(layer: nn.Linear, rows: slice, weight: np.ndarray, bias: np.ndarray) -> None:
    layer.weight[rows], layer.bias[rows] = (torch.as_tensor(each).to(layer.weight) for each in (weight, bias))
