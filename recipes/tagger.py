"""Trains the tagger, over the frozen reader's states."""

import json
import zlib
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from recipes.catalogue import named_listings
from recipes.common import DATA, arguments
from recipes.points import TAGGED
from recipes.sources import public_reviews
from rexha_backend.adapters import shipped
from rexha_backend.reading.reader import Reader
from rexha_backend.reading.sentences import split_review
from rexha_backend.reading.tagger import LAYERS, MARKS, NUM_TAGS, runs, tag_of
from rexha_backend.settings import Settings

WIDTH, DROPOUT, DECAY = 160, 0.2, 0.05
HELD_OUT = 10  # one item in this many
PADDING = -100


class Review(NamedTuple):
    text: str
    marks: list[tuple[str, int, int]]
    item: str


class Example(NamedTuple):
    vectors: torch.Tensor  # [words, twice the reader's width]
    tags: torch.Tensor  # [words]
    is_held_out: bool


class Network(nn.Module):
    """As `Tagger._chances`."""

    def __init__(self, inputs):
        super().__init__()
        self.first, self.last = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, NUM_TAGS)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in range(LAYERS))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, vectors, real):
        hidden = self.first(self.dropout(vectors)).relu() * real[..., None]  # [sentences, words, WIDTH]
        for layer in self.layers:
            padded = nn.functional.pad(self.dropout(hidden), (0, 0, 1, 1))
            beside = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=2)
            hidden = hidden + layer(beside).relu() * real[..., None]
        return self.last(hidden)


def labelled_reviews(public):
    listings = named_listings()
    for line in (DATA / "features/labels.jsonl").read_text("utf-8").splitlines():
        source, row, marks = json.loads(line).values()
        text = (listings[source].texts if source in listings else public_reviews(public, source))[row]
        yield Review(text, marks, item=source if source in listings else text)


def written_reviews():
    for file in sorted((DATA / "features").glob("*.txt")):
        for line in file.read_text("utf-8").splitlines():
            marks = [
                (found[1], start, start + len(found[2]))
                for found in TAGGED.finditer(line)
                for start in [len(TAGGED.sub(r"\2", line[: found.start()]))]
            ]
            yield Review(TAGGED.sub(r"\2", line), marks, item=line)


def examples(reviews, reader):
    """Only sentences that the reader takes for opinions were labelled."""
    judged = reader.judge([split_review("", review.text) for review in reviews])
    for review, sentences in zip(reviews, judged, strict=True):
        for sentence in (each for each in sentences if each.may_name_features and each.text in review.text):
            places, vectors = reader.words_of(sentence)
            starts = review.text.index(sentence.text) + np.array(places)[:, 0]
            tags = np.zeros(len(places), np.int64)
            for mark, start, end in review.marks:
                for count, word in enumerate(np.flatnonzero((starts >= start) & (starts < end))):
                    tags[word] = tag_of(mark, is_first=not count)
            is_held_out = zlib.crc32(review.item.encode()) % HELD_OUT == 0
            yield Example(torch.tensor(vectors), torch.tensor(tags), is_held_out)


def logits_and_tags(network, batch):
    tags = nn.utils.rnn.pad_sequence([each.tags for each in batch], True, PADDING)
    return network(nn.utils.rnn.pad_sequence([each.vectors for each in batch], True), tags != PADDING), tags


def fit(network, training, options):
    by_length = sorted(training, key=lambda each: len(each.tags))
    batches = [by_length[at : at + options.batch_size] for at in range(0, len(training), options.batch_size)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=DECAY, fused=True)
    steps = options.epochs * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, options.learning_rate, steps, pct_start=0.1)
    for at in torch.cat([torch.randperm(len(batches)) for _ in range(options.epochs)]).tolist():
        logits, tags = logits_and_tags(network, batches[at])
        # A sum, so that the words of short sentences weigh no more than others.
        nn.functional.cross_entropy(logits.transpose(1, 2), tags, reduction="sum").backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


@torch.no_grad()
def report(network, held_out):
    found, labelled = set(), set()
    for number, each in enumerate(held_out):
        logits, _ = logits_and_tags(network, [each])
        found |= {(*run, number) for run in runs(logits[0].argmax(1).tolist())}
        labelled |= {(*run, number) for run in runs(each.tags.tolist())}
    for mark in MARKS:
        right, made, wanted = (
            sum(run[0] == mark for run in own) for own in (found & labelled, found, labelled)
        )
        print(f"{mark} precision {right / made:.2f}, recall {right / wanted:.2f}, of {wanted}")


def main():
    options = arguments("tagger", __doc__, learning_rate=1.5e-3, batch_size=32, epochs=8)
    torch.manual_seed(0)
    reviews = [*labelled_reviews(options.public), *written_reviews()]
    labelled = list(examples(reviews, Reader(Settings(threads=options.threads))))
    network = Network(labelled[0].vectors.shape[1])
    fit(network, [each for each in labelled if not each.is_held_out], options)
    report(network.eval(), [each for each in labelled if each.is_held_out])
    reader = shipped("reader")
    tensors = {name: tensor.half() for name, tensor in network.state_dict().items()}
    save_file(tensors, options.out, {"base": reader.base, "config": "{}", "over": reader.digest})


if __name__ == "__main__":
    main()
