"""Trains the matcher: vectors that are near when they judge the same quality, and how much each tells."""

import random
from typing import NamedTuple

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoModel

from recipes.common import DATA, arguments, save_adapter, train
from recipes.points import all_items
from rexha_backend.hub import model_folder
from rexha_backend.reading.matcher import LONGEST, span_tokens
from rexha_backend.store.database import batched

BASE = "sentence-transformers/all-MiniLM-L6-v2"
SCALE, BOUNDARY = 16, 0.5  # the loss wants a match's cosine above the boundary, and any other below
GAIN = 4  # on the detail scorer's input, whose values are small
JITTER = 2  # tokens by which a span's ends move, since the reader's spans are ragged


class Example(NamedTuple):
    """One item. Its rows are its opinions, then its statements, then texts that only teach a level."""

    input_ids: np.ndarray  # of all its texts, by which the work is counted
    target_ids: np.ndarray
    texts: list[list[int]]
    rows: list[tuple[int, range, bool]]  # a text, its span's tokens, and whether they may be moved
    matches: torch.Tensor  # [rows, rows]: 1, -1, or 0 where it is not known
    levels: torch.Tensor  # [rows], NaN where it is not known


def example(item, levelled, tokenizer):
    statements = [(point.level, point.worded.statement) for point in item.points] + list(levelled)
    spans = [each[:3] for each in item.opinions] + [(text, 0, len(text)) for _, text in statements]
    encoded = {text: tokenizer.encode(text) for text, _, _ in spans}
    places, count = {text: at for at, text in enumerate(encoded)}, len(item.opinions)
    rows = [
        (places[text], span_tokens(encoded[text], start, end), at < count)
        for at, (text, start, end) in enumerate(spans)
    ]
    levels = [0 if each.generic else np.nan for each in item.opinions] + [level for level, _ in statements]
    members = torch.zeros(len(rows), len(item.points))
    for at, point in enumerate(item.points):
        members[[*point.supporting, *point.disputing, count + at], at] = 1
        for row in point.supporting:
            levels[row] = np.fmax(levels[row], point.level)
    matches = torch.where(members @ members.T > 0, 1, -1)
    # Two opinions outside every point may still agree, as may two statements of opposite polarity.
    loose = members.sum(1) == 0
    matches[loose[:, None] & loose] = 0
    matches[count + len(item.points) :] = matches[:, count + len(item.points) :] = 0
    sides = torch.tensor([0] * count + [point.polarity for point in item.points] + [0] * len(levelled))
    matches[sides[:, None] * sides < 0] = 0
    texts = [encoding.ids for encoding in encoded.values()]
    ids = np.concatenate(texts)
    return Example(ids, ids[:1], texts, rows, matches.fill_diagonal_(0), torch.tensor(levels).float())


class Matcher(nn.Module):
    def __init__(self, rank):
        super().__init__()
        self.bert = AutoModel.from_pretrained(
            model_folder(BASE), add_pooling_layer=False, attention_probs_dropout_prob=0.0
        ).requires_grad_(False)
        adapted = LoraConfig(r=rank, lora_alpha=rank, target_modules=["query", "key", "value", "dense"])
        inject_adapter_in_model(adapted, self.bert)
        self.detail = nn.Sequential(nn.Linear(self.bert.config.hidden_size, 64), nn.ReLU(), nn.Linear(64, 1))
        self.detail[2].bias.data.fill_(1.8)

    def forward(self, item):
        """[rows, width], of unit length."""
        states = {}
        for numbers in batched(sorted(range(len(item.texts)), key=lambda at: len(item.texts[at])), 12):
            texts = [torch.tensor(item.texts[at], device=self.bert.device) for at in numbers]
            ids = nn.utils.rnn.pad_sequence(texts, batch_first=True)
            states.update(zip(numbers, self.bert(ids, ids > 0).last_hidden_state, strict=True))
        pooled = []
        for text, tokens, may_move in item.rows:
            start, stop = tokens.start, tokens.stop
            if may_move and self.training:
                moves = torch.randint(-JITTER, JITTER + 1, (2,)) * (torch.rand(2) < 0.3)
                start = min(max(1, start + int(moves[0])), stop - 1)
                stop = max(min(len(item.texts[text]) - 1, stop + int(moves[1])), start + 1)
            pooled.append(states[text][start:stop].mean(0))
        return nn.functional.normalize(torch.stack(pooled), dim=1)


def loss(model, batch):
    (item,) = batch
    vectors = model(item)
    scores, matches = SCALE * (vectors @ vectors.T - BOUNDARY), item.matches.to(vectors.device)
    # log(1 + the sum of exp(wrong way)), for a row's matches and for its others.
    total = sum(
        nn.functional.pad((-side * scores).masked_fill(matches != side, -1e4), (0, 1)).logsumexp(1).mean()
        for side in (1, -1)
    )
    known = ~item.levels.isnan()
    levels = model.detail(GAIN * vectors[known])[:, 0]
    return total + 2 * nn.functional.smooth_l1_loss(levels, item.levels[known].to(vectors.device))


def main():
    options = arguments("matcher", __doc__, rank=32, epochs=2, batch_size=1, learning_rate=1e-3)
    tokenizer = Tokenizer.from_file(str(model_folder(BASE) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST)
    lines = [line for file in sorted((DATA / "detail").glob("*.tsv")) for line in file.open(encoding="utf-8")]
    levelled = [(int(line[0]), line[2:].strip()) for line in lines]
    random.Random(0).shuffle(levelled)
    training, held_out = all_items(options.public)
    model = Matcher(options.rank)
    train(
        model,
        loss,
        [example(item, levelled[at :: len(training)], tokenizer) for at, item in enumerate(training)],
        [example(item, [], tokenizer) for item in held_out],
        options,
    )
    head = {f"detail.{name}": tensor for name, tensor in model.detail.named_parameters()}
    head["detail.0.weight"] = GAIN * head["detail.0.weight"]
    save_adapter(options.out, BASE, model.bert, tensors=head)


if __name__ == "__main__":
    main()
