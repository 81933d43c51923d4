"""Trains the critic, on statements and names that were graded by guides/criticism.md or beside reviews."""

import math
import random
from functools import partial

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.helpers import disable_input_dtype_casting
from torch import nn
from transformers import AutoModel

from recipes.answers import Example, loss
from recipes.common import DATA, arguments, save_adapter, stage, train
from recipes.forecasts import fit_grade
from recipes.groups import labelled_groups, review_texts
from recipes.verdicts import judged_items
from recipes.writer import BASE
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.critic import Criticism, Line
from rexha_backend.hub import model_folder
from rexha_backend.llm.tokens import Tokens
from rexha_backend.reading.reader import Reader
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.training.model import ADAPTED
from rexha_backend.training.precision import fastest_dtype, products_in

UNKNOWN = math.nan
ANSWERS = {"v": Criticism(1, 1), "s": Criticism(1, 0.95), "u": Criticism(1, 0), "e": Criticism(0, UNKNOWN)}
OF_WORTH = [ANSWERS["e"], ANSWERS["u"], Criticism(1, 0.5), ANSWERS["s"], ANSWERS["v"]]
TITLED = 0.6  # the share of the verdicts' statements that come with their item's title
STATE_SCALE = 0.2  # so that one learning rate suits the head too
VALIDATION, REPEATED = 400, 3000  # examples


def verdict_lines(items, rng):
    for listing, verdicts in items:
        for verdict in (each for each in verdicts if each.grade != "m"):  # that hides how it reads
            title = listing.title if rng.random() < TITLED else ""
            yield Line.of_statement(title, verdict.statement), ANSWERS[verdict.grade]


def table_lines(folder):
    for pattern, line_of in (("statements-*", Line.of_statement), ("names-*", Line.of_name)):
        for file in sorted((DATA / folder).glob(pattern)):
            for title, text, grade in (row.split("\t") for row in file.read_text("utf-8").splitlines()):
                yield line_of(title, text), ANSWERS[grade]


def public_lines(public):
    """A name in a public review is written down as its place."""
    for line in (DATA / "critic/public-names.tsv").read_text("utf-8").splitlines():
        kind, source, row, start, end, grade = line.split("\t")
        name = review_texts(public, source)[int(row)][int(start) : int(end)]
        yield Line.of_name(kind, name.lower()), ANSWERS[grade]


def checker_lines(public):
    """The checker's tables, and the writer's samples beside the mends of the garbled ones."""
    for row in (DATA / "checker/titled.tsv").read_text("utf-8").splitlines():
        title, statement, grade = row.split("\t")
        yield Line.of_statement(title, statement), ANSWERS[grade]
    for row in (DATA / "checker/worth.tsv").read_text("utf-8").splitlines():
        level, statement = row.split("\t")
        yield Line.of_statement("", statement), OF_WORTH[int(level)]
    samples, mends = (labelled_groups(public, DATA / "checker/built.jsonl", each) for each in (False, True))
    for sample, mend in zip(samples, mends, strict=True):
        if sample.grade == "garbled":
            for group in (each for each in (sample, mend) if each.worded.statement):
                line = Line.of_statement("", group.worded.statement)
                yield line, Criticism(group is mend, UNKNOWN)


class Network(nn.Module):
    def __init__(self, options):
        super().__init__()
        dtype = fastest_dtype(torch.device("cuda" if torch.cuda.is_available() else "cpu"))
        self.model = AutoModel.from_pretrained(model_folder(BASE), dtype=dtype).requires_grad_(False)
        self.model.layers, self.model.norm = self.model.layers[: options.layers], nn.Identity()
        lora = LoraConfig(r=options.rank, lora_alpha=2 * options.rank, target_modules=ADAPTED)
        for layer in self.model.layers[options.lowest_layer :]:
            inject_adapter_in_model(lora, layer)
        for weight in (each for each in self.model.parameters() if each.requires_grad):
            weight.data = weight.data.float()
        self.scores = nn.Linear(self.model.config.hidden_size, len(Criticism._fields))

    def forward(self, batch):
        device, rows = self.model.device, [torch.as_tensor(each.input_ids).long() for each in batch]
        with products_in(self.model.dtype, device), disable_input_dtype_casting(self.model):
            # A token sees none that follow it, so padding needs no mask.
            states = self.model(nn.utils.rnn.pad_sequence(rows, True).to(device), use_cache=False)[0]
        last = states[range(len(rows)), [len(row) - 1 for row in rows]].float()
        return self.scores(STATE_SCALE * nn.functional.rms_norm(last, last.shape[1:]))


def examples(lines, tokens):
    return [Example(ids, ids, answers) for line, answers in lines for ids in [line.ids(tokens)]]


@torch.no_grad()
def criticise(network, tokens, lines):
    lines = sorted(set(lines), key=lambda line: (len("".join(line)), line))
    batches = batched(examples(((line, None) for line in lines), tokens), 32)
    rows = torch.cat([network(batch) for batch in batches]).sigmoid().tolist()
    return {line: Criticism(*row) for line, row in zip(lines, rows, strict=True)}


def save(network, tokens, held_out, options):
    settings = Settings(threads=options.threads)
    asking = Checker(settings).probabilities, partial(criticise, network, tokens)
    tensors = fit_grade(held_out, Reader(settings), *asking)
    tensors |= {"scores.weight": STATE_SCALE * network.scores.weight, "scores.bias": network.scores.bias}
    save_adapter(options.out, BASE, network.model, "model.", tensors, {"num_hidden_layers": options.layers})


def main():
    defaults = {"layers": 20, "lowest_layer": 8, "rank": 8, "epochs": 1, "batch_size": 32}
    options = arguments("critic", __doc__, learning_rate=1e-3, **defaults)
    tokens, network, rng = Tokens(BASE), Network(options), random.Random(0)
    training, held_out = judged_items(options.public)
    first = [*verdict_lines(training, rng), *table_lines("critic"), *checker_lines(options.public)]
    first += public_lines(options.public)
    validation = examples(rng.sample(list(verdict_lines(held_out, rng)), VALIDATION), tokens)
    validation.sort(key=lambda each: len(each.input_ids))
    train(network, loss, examples(first, tokens), validation, options, pooled_batches=128)
    # Then the kinds that it misjudged, with some of the rest so that it is kept.
    second = examples([*table_lines("critic/second"), *rng.sample(first, REPEATED)], tokens)
    train(
        network, loss, second, second[::20], stage(options, "second", learning_rate=5e-4), pooled_batches=32
    )
    save(network, tokens, held_out, options)


if __name__ == "__main__":
    main()
