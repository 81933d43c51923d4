"""Trains the checker: support, the gate, the backing of health claims, and interests."""

import random
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from recipes import deberta
from recipes.common import DATA, arguments, save_adapter, train
from recipes.groups import labelled_groups, written_groups
from rexha_backend.highlights.checker import THRESHOLDS, Question
from rexha_backend.hub import model_folder
from rexha_backend.retrieval.entailment import LONGEST_PAIR

HELD_OUT = 12  # one graded sample in this many, and of the other examples a run of ten in this many


class Example(NamedTuple):
    input_ids: np.ndarray
    target_ids: np.ndarray  # the same, since batches are made by their length
    topic: int
    answer: bool


def support_questions(groups):
    for group in (group for group in groups if group.worded.statement):
        for quotes, answer in ((group.supporting, True), (group.others, False)):
            yield from ((Question.supports(quote, group.worded.statement), answer) for quote in quotes)


def graded_questions(groups):
    for group in groups:
        yield (
            Question.sound([each.quote for each in group.shown], group.worded.statement),
            group.grade == "ship",
        )
    yield from support_questions(group for group in groups if group.grade in ("ship", "wrong"))


def table_questions(topic):
    for line in (DATA / f"checker/{topic}.tsv").read_text("utf-8").splitlines():
        premise, claim, answer = line.split("\t")
        yield getattr(Question, topic)(premise, claim), answer == "yes"


def questions(options):
    """Those to train on, and those held out."""
    rng = random.Random(0)
    graded = list(labelled_groups(options.public, DATA / "checker/graded.jsonl"))
    training = list(graded_questions([group for at, group in enumerate(graded) if at % HELD_OUT]))
    held_out = list(graded_questions(graded[::HELD_OUT]))
    training += [answered for answered in training if answered[0].topic == "sound"]  # the hardest, so twice
    for topic in ("backs", "meets"):
        for at, question in enumerate(table_questions(topic)):
            (training if at // 10 % HELD_OUT else held_out).append(question)
    # Model-written groups bring the goods and services that the public data lacks.
    contrasted = [group for group in written_groups() if group.others and len(group.supporting) > 1]
    for group in rng.sample(contrasted, min(options.written, len(contrasted))):
        training += support_questions([group._replace(supporting=group.supporting[-1:])])
    # A strong writer's statements stray further from the quotes' words, and must pass too.
    for group in rng.sample(contrasted, min(options.written // 4, len(contrasted))):
        training.append((Question.sound([each.quote for each in group.shown], group.worded.statement), True))
    rng.shuffle(training)
    return training, held_out


class Checker(nn.Module):
    def __init__(self, rank, lowest_layer):
        super().__init__()
        base = deberta.load_base(12, rank, lowest_layer)
        self.deberta, self.pooler = base.deberta, base.pooler.requires_grad_(True)
        # Every topic starts as "entailment rather than neutral".
        self.classifier = nn.Linear(base.config.hidden_size, len(THRESHOLDS))
        entailment, neutral = (base.config.label2id[name] for name in ("entailment", "neutral"))
        self.classifier.weight.data[:] = 0.3 * (
            base.classifier.weight[entailment] - base.classifier.weight[neutral]
        )

    def forward(self, batch):
        return self.classifier(self.pooler(deberta.states(self.deberta, [each.input_ids for each in batch])))


def loss(model, batch):
    logits = model(batch)[range(len(batch)), [example.topic for example in batch]]
    answers = torch.tensor([float(example.answer) for example in batch], device=logits.device)
    return nn.functional.binary_cross_entropy_with_logits(logits, answers)


def main():
    defaults = {"rank": 16, "lowest_layer": 3, "written": 1200, "epochs": 1, "batch_size": 24}
    options = arguments("checker", __doc__, learning_rate=8e-4, **defaults)
    tokenizer = Tokenizer.from_file(str(model_folder(deberta.BASE) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST_PAIR)

    def examples(answered):
        encoded = [np.array(tokenizer.encode(*question[1:]).ids) for question, _ in answered]
        topics = list(THRESHOLDS)
        return [
            Example(ids, ids, topics.index(q.topic), yes)
            for ids, (q, yes) in zip(encoded, answered, strict=True)
        ]

    training, held_out = map(examples, questions(options))
    model = Checker(options.rank, options.lowest_layer)
    train(model, loss, training, sorted(held_out[::4], key=lambda each: len(each.input_ids)), options)
    head = {name: tensor for name, tensor in model.named_parameters() if not name.startswith("deberta.")}
    save_adapter(options.out, deberta.BASE, model.deberta, "deberta.", head)


if __name__ == "__main__":
    main()
