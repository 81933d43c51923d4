"""Trains the checker: support, the gate, the backing of health claims, interests, and stances' forecast."""

import random
from functools import partial
from itertools import groupby

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from recipes import deberta
from recipes.answers import Example, loss
from recipes.common import DATA, arguments, save_adapter, stage, train
from recipes.forecasts import fit_stance, matched, stance_of
from recipes.groups import labelled_groups, written_groups
from recipes.points import all_items
from recipes.verdicts import judged_items
from rexha_backend.highlights.checker import TOPICS, Question
from rexha_backend.hub import model_folder
from rexha_backend.reading.reader import Reader
from rexha_backend.retrieval.entailment import LONGEST_PAIR
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched
from rexha_backend.training.precision import fastest_dtype, products_in

HELD_OUT = 12  # one graded sample in this many, and of the other examples a run of ten in this many
TELLING = {"v": 1.0, "s": 0.9, "u": 0.0}
SAMPLED = {"supports": 3, "half": 3, "disputes": 2, None: 3}  # sentences for a statement, by their stance
TITLED = 0.7  # the share of statements that come with their item's title


def support_questions(groups):
    for group in (group for group in groups if group.worded.statement):
        for quotes, answer in ((group.supporting, True), (group.others, False)):
            yield from ((Question.supports(quote, group.worded.statement), answer) for quote in quotes)


def gate_questions(groups):
    for group in groups:
        quotes = [each.quote for each in group.shown]
        yield Question.sound(quotes, group.worded.statement), group.grade in ("ship", "generic")


def worth_questions(lines):
    for level, statement in (line.split("\t") for line in lines):
        yield Question.natural("", statement), level != "0"
        if level != "0":
            yield Question.telling("", statement), (int(level) - 1) / 3


def graded_questions(groups):
    yield from gate_questions(groups)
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


def point_questions(items, matcher, rng):
    """Of each point: some who support it, some who dispute it, and the nearest who do neither."""
    for item in items:
        vectors = matcher.of_spans([opinion[:3] for opinion in item.opinions])
        statements = matcher.of_texts([point.worded.statement for point in item.points])
        for point, cosines in zip(item.points, statements @ vectors.T, strict=True):
            supporting, disputing = (
                list(dict.fromkeys(item.opinions[at].quote for at in own))
                for own in (point.supporting, point.disputing)
            )
            nearest = dict.fromkeys(item.opinions[at].quote for at in np.argsort(-cosines))
            neither = [quote for quote in nearest if quote not in supporting + disputing][:4]
            for quotes, most in ((supporting, 2), (disputing, 1), (neither, 2)):
                for quote in rng.sample(quotes, min(most, len(quotes))):
                    supports, _, disputes = Question.stances(quote, point.worded.statement)
                    yield from ((supports, quote in supporting), (disputes, quote in disputing))


def gate_lessons(options, earlier, matcher, rng):
    """The shipped writer's own work beside its mends, with some of all the rest so that it is kept."""
    file = DATA / "checker/built.jsonl"
    graded, mended = (list(labelled_groups(options.public, file, each)) for each in (False, True))
    own, held_out = [], []
    for at, (group, mend) in enumerate(zip(graded, mended, strict=True)):
        both = [group, mend] if mend.worded.statement not in ("", group.worded.statement) else [group]
        (own if at % HELD_OUT else held_out).extend(gate_questions(both if at % HELD_OUT else [group]))
    tables = [answered for answered in earlier if answered[0].topic in ("backs", "meets")]
    points = point_questions(all_items(options.public)[0][::6], matcher, rng)
    worth = (DATA / "checker/worth.tsv").read_text("utf-8").splitlines()
    own += worth_questions(line for at, line in enumerate(worth) if at % HELD_OUT)
    held_out += worth_questions(worth[::HELD_OUT])
    return [*own, *own, *tables, *tables, *points], 4 * held_out


def alone_questions(title, statement, grade):
    """A misleading statement's grade hides how it reads."""
    if grade != "m":
        yield Question.natural(title, statement), grade != "e"
    if grade in TELLING:
        yield Question.telling(title, statement), TELLING[grade]


def verdict_questions(items, reader, rng):
    """Of each statement: how it reads, and some sentences of each stance."""
    for item in items:
        for verdict, _, found in matched(item, reader):
            quotes = {stance: [] for stance in SAMPLED}
            for (_, quote), stance in verdict.stances.items():
                quotes[stance].append(quote)
            quotes[None] = [each.voice.opinion.quote for each in found if not stance_of(verdict, each)]
            for stance, own in quotes.items():
                for quote in rng.sample(own, min(1 if verdict.grade == "e" else SAMPLED[stance], len(own))):
                    answers = stance == "supports", stance in ("supports", "half"), stance == "disputes"
                    yield from zip(Question.stances(quote, verdict.statement), answers, strict=True)
            # Its own quotes cannot show that others dispute it.
            if not (verdict.grade == "m" and quotes["disputes"]):
                yield Question.sound(verdict.quotes, verdict.statement), verdict.grade in TELLING
            title = item.listing.title if rng.random() < TITLED else ""
            yield from alone_questions(title, verdict.statement, verdict.grade)


def verdict_lessons(options, earlier, reader, rng):
    """The writer's statements of whole items, with the tables, and a strong writer's sound statements."""
    training, held_out = judged_items(options.public)
    own = [answered for answered in earlier if answered[0].topic in ("backs", "meets")]
    own += [(question, yes) for question, yes in earlier if question.topic == "sound" and yes][:500]
    own += worth_questions((DATA / "checker/worth.tsv").read_text("utf-8").splitlines())
    for line in (DATA / "checker/titled.tsv").read_text("utf-8").splitlines():
        own += alone_questions(*line.split("\t"))
    own += verdict_questions(training, reader, rng)
    return own, list(verdict_questions(held_out[::2], reader, random.Random(0)))


class Checker(nn.Module):
    def __init__(self, rank, lowest_layer):
        super().__init__()
        base = deberta.load_base(12, rank, lowest_layer)
        self.deberta, self.pooler = base.deberta, base.pooler.requires_grad_(True)
        # A topic starts as "entailment rather than neutral", or for disputes as "contradiction".
        self.classifier = nn.Linear(base.config.hidden_size, len(TOPICS))
        weights = {name: base.classifier.weight[row] for name, row in base.config.label2id.items()}
        for row, topic in enumerate(TOPICS):
            start = weights["contradiction" if topic == "disputes" else "entailment"]
            self.classifier.weight.data[row] = 0.3 * (start - weights["neutral"])

    def forward(self, batch):
        with products_in(fastest_dtype(self.deberta.device), self.deberta.device):
            states = deberta.states(self.deberta, [each.input_ids for each in batch])
        return self.classifier(self.pooler(states.float()))


def examples(answered, tokenizer):
    """Neighbouring questions about one pair of texts make one example."""
    for pair, own in groupby(answered, key=lambda each: each[0][1:]):
        ids, known = np.array(tokenizer.encode(*pair).ids), {q.topic: float(yes) for q, yes in own}
        yield Example(ids, ids, [known.get(topic, np.nan) for topic in TOPICS])


def probabilities(model, tokenizer, questions):
    pairs = sorted({question[1:] for question in questions}, key=lambda pair: (len("".join(pair)), pair))
    inputs = [Example(np.array(tokenizer.encode(*pair).ids), None, []) for pair in pairs]
    with torch.no_grad():
        rows = torch.cat([model(batch) for batch in batched(inputs, 64)]).sigmoid().tolist()
    answers = dict(zip(pairs, rows, strict=True))
    return {question: answers[question[1:]][TOPICS.index(question.topic)] for question in questions}


def save(model, tokenizer, reader, options):
    _, held_out = judged_items(options.public)
    tensors = fit_stance(held_out, reader, partial(probabilities, model, tokenizer))
    tensors |= {name: tensor for name, tensor in model.named_parameters() if not name.startswith("deberta.")}
    save_adapter(options.out, deberta.BASE, model.deberta, "deberta.", tensors)


def main():
    defaults = {"rank": 32, "lowest_layer": 0, "written": 1200, "epochs": 1, "batch_size": 24}
    options = arguments("checker", __doc__, learning_rate=8e-4, **defaults)
    tokenizer = Tokenizer.from_file(str(model_folder(deberta.BASE) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(LONGEST_PAIR)
    model, rng = Checker(options.rank, options.lowest_layer), random.Random(0)

    def teach(training, held_out, own_options):
        validation = sorted(list(examples(held_out, tokenizer))[::4], key=lambda each: len(each.input_ids))
        train(model, loss, list(examples(training, tokenizer)), validation, own_options)

    training, held_out = questions(options)
    teach(training, held_out, options)
    reader = Reader(Settings(threads=options.threads))
    matcher = reader.matcher
    for name, rate in (("points", 8e-4), ("more-points", 6e-4)):  # each draws other sentences
        points, held_points = (list(point_questions(own, matcher, rng)) for own in all_items(options.public))
        teach(points, held_points, stage(options, name, learning_rate=rate))
    teach(*gate_lessons(options, training, matcher, rng), stage(options, "gate", learning_rate=8e-4))
    for name, rate in (("verdicts", 8e-4), ("more-verdicts", 7e-4), ("last-verdicts", 5e-4)):
        teach(*verdict_lessons(options, training, reader, rng), stage(options, name, learning_rate=rate))
    save(model, tokenizer, reader, options)


if __name__ == "__main__":
    main()
