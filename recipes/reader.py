"""Trains the reader on DMASTE, model-labelled reviews and model-written passages."""

import json
import random
import re
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from recipes import deberta
from recipes.common import DATA, arguments, save_adapter, train
from recipes.sources import DOMAINS, Sentence, public_reviews, read_dmaste
from rexha_backend.hub import model_folder
from rexha_backend.reading.windows import FORBIDDING, SENTENCE_SCORES, TOKEN_SCORES, windows
from rexha_backend.training.loop import trainable

UNKNOWN = -1.0
# DMASTE's spans are cut by other rules than ours. They count for less, and in later stages for nothing.
DMASTE_SPANS = 0.25
HELD_OUT = 25  # one passage in this many

_FLAGS = re.compile(r"(?:#\w+ ?)*")
_SPAN = re.compile(r"\{(g?[+-]) ?([^{}]*)\}")


class Stage(NamedTuple):
    name: str  # of its folder of passages
    repeats: int
    earlier: float  # the share of the earlier passages that it sees again
    rate: float  # its share of the learning rate
    kept: float  # the share of its change that stays, since narrow passages skew the rest


LATER_STAGES = (
    Stage("second", 2, 1.0, 0.6, 1.0),
    Stage("third", 2, 0.4, 0.35, 0.6),
    Stage("fourth", 3, 0.3, 0.3, 0.8),
)


class Example(NamedTuple):
    input_ids: np.ndarray  # [length]
    target_ids: np.ndarray  # [length, TOKEN_SCORES]
    places: list[slice]
    sentence_targets: np.ndarray  # [sentences, SENTENCE_SCORES]
    span_weight: float


def parse_sentence(marked):
    flags = _FLAGS.match(marked).group()
    text, spans = "", []
    pieces = _SPAN.split(marked[len(flags) :])
    for before, mark, words in zip(pieces[:-1:3], pieces[1::3], pieces[2::3], strict=True):
        spans.append((mark, len(text + before), len(text + before + words)))
        text += before + words
    return Sentence(text + pieces[-1], spans, frozenset(re.findall(r"\w+", flags)))


def written_passages(pattern="*.txt"):
    for file in sorted((DATA / "reader").glob(pattern)):
        for line in filter(None, file.read_text("utf-8").splitlines()):
            yield [parse_sentence(marked.strip()) for marked in line.split(" | ")]


def labelled_reviews(public):
    for line in (DATA / "reader/labels.jsonl").read_text().splitlines():
        source, row, sentences = json.loads(line)
        text = public_reviews(public, source)[row]
        yield [Sentence(text[start:end], spans, frozenset(flags)) for start, end, flags, spans in sentences]


def _targets(sentence, offsets):
    """For the sentence's tokens, and for the sentence."""
    tokens = np.zeros((len(offsets), len(TOKEN_SCORES)), np.float32)
    tokens[:, 2:] = UNKNOWN
    starts, ends = np.array(offsets).T
    for mark, start, end in sentence.spans:
        inside = np.flatnonzero((ends > start) & (starts < end))
        tokens[inside, int("-" in mark)] = 1
        if sentence.flags is not None:
            tokens[inside, 2], tokens[inside[:1], 2], tokens[inside, 3] = 0, 1, "g" in mark
    scores = dict.fromkeys(SENTENCE_SCORES, UNKNOWN)
    if sentence.flags is not None:
        scores = {name: name in sentence.flags for name in SENTENCE_SCORES}
        scores["forbidden"] = not sentence.flags.isdisjoint(FORBIDDING)
    if scores["forbidden"] == 1 and not sentence.spans:
        tokens[:] = UNKNOWN
        scores |= {name: scores[name] or UNKNOWN for name in ("praise", "complaint", "safety", "health")}
    else:
        marks = "".join(mark for mark, _, _ in sentence.spans)
        scores |= {"praise": "+" in marks, "complaint": "-" in marks}
    return tokens, [scores[name] for name in SENTENCE_SCORES]


def recased(reviews):
    """Some of the reviews in capitals, and some in lower case, since the model tells the cases apart."""
    rng = random.Random(0)
    for review in reviews:
        (change,) = rng.choices([str.upper, str.lower, str], [0.09, 0.08, 0.83])
        yield [each._replace(text=change(each.text)) if each.text.isascii() else each for each in review]


def examples(reviews, tokenizer, dmaste_spans):
    marks = tokenizer.encode("").ids
    for review in reviews:
        encodings = tokenizer.encode_batch([each.text for each in review], add_special_tokens=False)
        for window in windows([encoding.ids for encoding in encodings], *marks):
            tokens, sentences = np.full((len(window.ids), len(TOKEN_SCORES)), UNKNOWN, np.float32), []
            for number, place in window.sentences:
                offsets = encodings[number].offsets[: place.stop - place.start]
                tokens[place], scores = _targets(review[number], offsets)
                sentences.append(scores)
            weight = dmaste_spans if review[0].flags is None else 1.0
            places = [place for _, place in window.sentences]
            yield Example(np.array(window.ids), tokens, places, np.array(sentences, np.float32), weight)


class Reader(nn.Module):
    def __init__(self, layers, rank):
        super().__init__()
        self.deberta = deberta.load_base(layers, rank).deberta
        self.scores = nn.Linear(self.deberta.config.hidden_size, len(TOKEN_SCORES) + len(SENTENCE_SCORES))
        self.scores.bias.data[len(TOKEN_SCORES) + 2 :] = -3  # flags are rare

    def forward(self, batch):
        return self.scores(deberta.states(self.deberta, [example.input_ids for example in batch]))


def _known_losses(logits, targets):
    targets = torch.as_tensor(targets, device=logits.device)
    losses = nn.functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), reduction="none")
    return losses * (targets != UNKNOWN)


def loss(model, batch):
    total = 0
    for logits, example in zip(model(batch), batch, strict=True):
        of_tokens, of_sentences = logits[: len(example.input_ids)].tensor_split([len(TOKEN_SCORES)], dim=1)
        pooled = [
            of_sentences[place].logsumexp(0) - np.log(place.stop - place.start) for place in example.places
        ]
        total += _known_losses(torch.stack(pooled), example.sentence_targets).sum()
        total += 0.08 * example.span_weight * _known_losses(of_tokens, example.target_ids).sum()
    return total / len(batch)


def main():
    options = arguments("reader", __doc__, layers=9, rank=32, epochs=2, batch_size=16, learning_rate=1.5e-3)
    dmaste = options.public / "opinions/dmaste"
    tokenizer = Tokenizer.from_file(str(model_folder(deberta.BASE) / "tokenizer.json"))
    tokenizer.no_padding()
    ours = [*written_passages(), *labelled_reviews(options.public)]
    validation = list(examples(ours[::HELD_OUT], tokenizer, 0))
    reviews = [review for number, review in enumerate(ours) if number % HELD_OUT]
    for domain in DOMAINS:  # each one's dev.txt is kept for choosing thresholds
        reviews += [*read_dmaste(dmaste / domain / "train.txt"), *read_dmaste(dmaste / domain / "test.txt")]
    random.Random(0).shuffle(reviews)
    model = Reader(options.layers, options.rank)
    train(model, loss, list(examples(reviews, tokenizer, DMASTE_SPANS)), validation, options)

    # Each further stage adds passages of the kinds that the one before misread, and repeats them.
    state, rate, options.epochs = options.state, options.learning_rate, 1
    for stage in LATER_STAGES:
        before = {name: weight.detach().clone() for name, weight in trainable(model).items()}
        added = list(written_passages(f"{stage.name}/*.txt"))
        passages = reviews[: int(stage.earlier * len(reviews))] + stage.repeats * added
        options.state, options.learning_rate = state.with_suffix(f".{stage.name}.state"), rate * stage.rate
        train(model, loss, list(examples(recased(passages), tokenizer, 0)), validation, options)
        for name, weight in trainable(model).items():
            weight.data.lerp_(before[name], 1 - stage.kept)
        reviews += added
        random.Random(0).shuffle(reviews)
    head = {f"scores.{name}": tensor for name, tensor in model.scores.named_parameters()}
    config = {"num_hidden_layers": options.layers}
    save_adapter(options.out, deberta.BASE, model.deberta, "deberta.", head, config)


if __name__ == "__main__":
    main()
