"""Trains the multilingual matcher to give, in any language, the vectors that the English one gives."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from recipes import minilm, parallel
from recipes.common import arguments, save_adapter, train
from recipes.groups import written_groups
from recipes.points import all_items
from rexha_backend.languages import LANGUAGES
from rexha_backend.reading.matcher import LONGEST, span_tokens
from rexha_backend.reading.matcher import Matcher as EnglishMatcher
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched

FIRST_FIT = 5000  # texts, from which least squares give the projection its start
PAIRS = 8  # the weight of keeping the cosines between spans, which copying alone inflates


class Example(NamedTuple):
    """One sentence."""

    input_ids: np.ndarray
    target_ids: np.ndarray  # by which sentences of like length are batched
    spans: list[range]
    targets: np.ndarray  # [spans, dimensions]


def english_texts(items, groups):
    """Each text, its spans, and the English spans whose vectors they are to have: here, themselves."""
    opinions = [*(each for item in items for each in item.opinions), *(each.shown[0] for each in groups)]
    statements = [point.worded.statement for item in items for point in item.points]
    spans = defaultdict(list)
    for text, *place in [*(each[:3] for each in opinions), *((text, 0, len(text)) for text in statements)]:
        spans[text].append(place)
    return [(text, places, [(text, *place) for place in places]) for text, places in spans.items()]


def parallel_texts(rows, rounds):
    return [
        (own.text, own.spans, [(english.text, *place) for place in english.spans])
        for language in LANGUAGES
        for own in parallel.sentences(rows, language, rounds)
        for english in [parallel.join(own.rows)]
    ]


def examples(texts, teacher, tokenizer):
    targets = iter(teacher.of_spans([span for _, _, english in texts for span in english]))
    for text, places, _ in texts:
        encoding = tokenizer.encode(text)
        ids, spans = np.array(encoding.ids), [span_tokens(encoding, *place) for place in places]
        yield Example(ids, ids, spans, np.array([next(targets) for _ in places]))


class Matcher(nn.Module):
    def __init__(self, rank, lowest_layer):
        super().__init__()
        self.bert = minilm.load_base(rank, lowest_layer)
        self.projection = nn.Linear(self.bert.config.hidden_size, self.bert.config.hidden_size)

    def pooled(self, batch):
        states = minilm.states(self.bert, [example.input_ids for example in batch])
        return torch.stack(
            [own[span].mean(0) for own, e in zip(states, batch, strict=True) for span in e.spans]
        )

    def forward(self, batch):
        return nn.functional.normalize(self.projection(self.pooled(batch)), dim=1)

    @torch.no_grad()
    def fit_projection(self, training):
        batches = list(batched(sorted(training[:FIRST_FIT], key=lambda each: len(each.input_ids)), 64))
        inputs = nn.functional.pad(torch.cat([self.pooled(batch) for batch in batches]), (0, 1), value=1)
        # Its outputs start as large as its inputs, so that one learning rate suits it and the layers.
        targets = torch.cat([_targets(batch, inputs.device) for batch in batches]) * inputs.norm(dim=1).mean()
        ridge = 10 * torch.eye(inputs.shape[1], device=inputs.device)
        solved = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)
        self.projection.weight.copy_(solved[:-1].T)
        self.projection.bias.copy_(solved[-1])


def _targets(batch, device):
    return torch.as_tensor(np.concatenate([example.targets for example in batch]), device=device)


def loss(model, batch):
    vectors = model(batch)
    targets = _targets(batch, vectors.device)
    pairs = nn.functional.mse_loss(vectors @ vectors.T, targets @ targets.T)
    return 1 - (vectors * targets).sum(1).mean() + PAIRS * pairs


def main():
    options = arguments(
        "multilingual_matcher", __doc__, rank=20, lowest_layer=5, epochs=2, batch_size=32, learning_rate=2e-3
    )
    tokenizer, teacher = minilm.load_tokenizer(), EnglishMatcher(Settings(threads=options.threads))
    tokenizer.enable_truncation(LONGEST)
    (items, _), (rows, held_out) = all_items(options.public), parallel.parallel_opinions()
    texts = english_texts(items, list(written_groups())) + parallel_texts(rows, rounds=1)
    random.Random(0).shuffle(texts)
    training = list(examples(texts, teacher, tokenizer))
    model = Matcher(options.rank, options.lowest_layer)
    model.fit_projection(training)
    train(model, loss, training, list(examples(parallel_texts(held_out, 1), teacher, tokenizer)), options)
    head = {f"projection.{name}": tensor for name, tensor in model.projection.named_parameters()}
    save_adapter(options.out, minilm.BASE, model.bert, tensors=head, teacher=teacher.adapter.digest)


if __name__ == "__main__":
    main()
