"""Trains the multilingual reader on the English one's data and answers, and on passages in eight others."""

import random

import numpy as np
from torch import nn

from recipes import minilm, parallel
from recipes.catalogue import written_listings
from recipes.code_switching import switched
from recipes.common import arguments, save_adapter, stage, train
from recipes.groups import written_groups
from recipes.reader import (
    DMASTE_SPANS,
    HELD_OUT,
    LATER_STAGES,
    UNKNOWN,
    Example,
    examples,
    labelled_reviews,
    loss,
    recased,
    written_passages,
)
from recipes.reader_frames import framed_sentences
from recipes.sources import DOMAINS, Sentence, public_reviews, read_dmaste
from rexha_backend.highlights.detail import CONCRETE, EMPTY, detail
from rexha_backend.languages import ENGLISH, LANGUAGES
from rexha_backend.reading.reader import Reader as EnglishReader
from rexha_backend.reading.sentences import split
from rexha_backend.reading.windows import SENTENCE_SCORES, TOKEN_SCORES, windows
from rexha_backend.settings import Settings

HELD_OUT_PASSAGES = 8  # one in this many of those in other languages
REPEATS = 4  # of the rest
SEATS = 400  # reviews
REPLAYED = 5  # the last stage sees one in this many of the examples of the one before
QUOTABLE_REPEATS, FRAME_USES = 8, 16
# Added to the log odds, so that the English reader's thresholds suit it. Chosen on held-out sentences.
SHIFTS = {"praise": 1.0, "complaint": 0.7, "private": 0.5}


class Reader(nn.Module):
    def __init__(self, rank, lowest_layer):
        super().__init__()
        self.bert = minilm.load_base(rank, lowest_layer)
        self.scores = nn.Linear(self.bert.config.hidden_size, len(TOKEN_SCORES) + len(SENTENCE_SCORES))
        self.scores.bias.data[len(TOKEN_SCORES) + 2 :] = -3  # flags are rare

    def add_score(self):
        weight, bias = self.scores.weight.data, self.scores.bias.data
        self.scores.weight = nn.Parameter(nn.functional.pad(weight, (0, 0, 0, 1)))
        self.scores.bias = nn.Parameter(nn.functional.pad(bias, (0, 1)))

    def forward(self, batch):
        return self.scores(minilm.states(self.bert, [example.input_ids for example in batch]))


def english_passages(public):
    """A language is no fault here. The product tells languages apart without the model."""
    patterns = ["*.txt", *(f"{each.name}/*.txt" for each in LATER_STAGES)]
    passages = [*(each for pattern in patterns for each in written_passages(pattern))]
    passages += labelled_reviews(public)
    return [each for each in passages if not any("foreign" in sentence.flags for sentence in each)]


def dmaste_reviews(public):
    files = (f"opinions/dmaste/{domain}/{part}.txt" for domain in DOMAINS for part in ("train", "test"))
    return [review for file in files for review in read_dmaste(public / file)]


def unlabelled_reviews():
    """Model-written for the other recipes. Unlike DMASTE, they have meals, stays and services."""
    listings = [*written_listings("writer", 0), *written_listings("checker", 1)]
    reviews = [split(text) for listing in listings for text in listing.texts.values()]
    return reviews + [[group.shown[0].quote] for group in written_groups()]


def taught_examples(judged, tokenizer):
    """With the English reader's probabilities as targets. A token takes those of its last character."""
    marks = tokenizer.encode("").ids
    for review in judged:
        encodings = tokenizer.encode_batch([each.text for each in review], add_special_tokens=False)
        for window in windows([encoding.ids for encoding in encodings], *marks):
            tokens = np.full((len(window.ids), len(TOKEN_SCORES)), UNKNOWN, np.float32)
            for number, place in window.sentences:
                theirs = review[number]
                ends = [end for _, end in encodings[number].offsets[: place.stop - place.start]]
                rows = np.searchsorted([end for _, end in theirs.offsets], ends)
                tokens[place] = theirs.tokens[rows.clip(max=len(theirs.tokens) - 1)]
            scores = [[review[at].scores[name] for name in SENTENCE_SCORES] for at, _ in window.sentences]
            places = [place for _, place in window.sentences]
            yield Example(np.array(window.ids), tokens, places, np.array(scores, np.float32), 1.0)


def further_reviews(public):
    """For the second stage, which gains more from the English reader's answers on sentences that are new."""
    quotes = [[opinion.quote] for group in written_groups() for opinion in group.shown[1:]]
    return quotes + [split(text) for text in public_reviews(public, "seats")[:SEATS]]


def labelled_opinions(teacher):
    """The parallel opinions, each with the mark and flags that the English reader gives its English form."""
    rows = parallel.parallel_opinions()[0]
    for row, [judged] in zip(rows, teacher.judge([[parallel.join([row]).text] for row in rows]), strict=True):
        if judged.has("praise") != judged.has("complaint") and judged.may_be_used:
            generic = "g" if judged.tokens[:, TOKEN_SCORES.index("generic")].mean() > 0.5 else ""
            mark = generic + ("+" if judged.has("praise") else "-")
            yield row | {"mark": mark, "flags": set(filter(judged.has, ("safety", "health")))}


def parallel_passages(opinions):
    for language in LANGUAGES:
        for text, places, rows in parallel.sentences(opinions, language, rounds=1):
            spans = [(row["mark"], *place) for row, place in zip(rows, places, strict=True)]
            yield [Sentence(text, spans, frozenset().union(*(row["flags"] for row in rows)))]


def quotable_sentences(opinions, teacher):
    """Each has the flag `quote` or `unquotable`, if that is known."""
    written = (each for passage in written_passages("quotable/*.txt") for each in passage)
    found = QUOTABLE_REPEATS * [each if each.flags else _flagged(each, "unquotable") for each in written]
    plain = [row for row in opinions if not row["flags"]]
    marked = {code: [f"{{{row['mark']} {row[code]}}}" for row in plain] for code in LANGUAGES}
    found += [
        _flagged(e, "unquotable") if "leaning" in e.flags else e for e in framed_sentences(marked, FRAME_USES)
    ]
    levels = map(detail, teacher.matcher.of_texts([row[ENGLISH] for row in plain]))
    for at, (row, level) in enumerate(zip(plain, levels, strict=True)):
        flags = frozenset({"quote"} if level >= CONCRETE else {"unquotable"} if level < EMPTY else ())
        for language in LANGUAGES[at % 3 :: 3]:
            text, [place], _ = parallel.join([row], language)
            found.append(Sentence(text, [(row["mark"], *place)], flags))
    return found


def _flagged(sentence, flag):
    return sentence._replace(flags=sentence.flags | {flag})


def quotable_examples(sentences, tokenizer):
    """Alone, and in twos and threes, so that a sentence's neighbours do not sway the answer."""
    rng = random.Random(0)
    waiting = rng.sample(sentences, len(sentences))
    while waiting:
        passage = [waiting.pop() for _ in range(min(rng.randint(1, 3), len(waiting)))]
        known = iter(
            1 if "quote" in each.flags else 0 if "unquotable" in each.flags else UNKNOWN for each in passage
        )
        for example in examples([passage], tokenizer, 0):
            yield with_quotable(example, [next(known) for _ in example.places])


def with_quotable(example, targets=UNKNOWN):
    column = np.broadcast_to(np.float32(targets), len(example.places))
    return example._replace(sentence_targets=np.column_stack([example.sentence_targets, column]))


def _parted(passages, every):
    return [each for at, each in enumerate(passages) if at % every], passages[::every]


def main():
    options = arguments(
        "multilingual_reader", __doc__, rank=24, lowest_layer=1, epochs=1, batch_size=16, learning_rate=1.5e-3
    )
    tokenizer, teacher = minilm.load_tokenizer(), EnglishReader(Settings(threads=options.threads))
    passages, held_out = _parted(english_passages(options.public), HELD_OUT)
    labelled, validation = (
        list(examples(recased(passages), tokenizer, 0)),
        list(examples(held_out, tokenizer, 0)),
    )
    english = [
        *labelled,
        *examples(dmaste_reviews(options.public), tokenizer, DMASTE_SPANS),
        *taught_examples(teacher.judge(unlabelled_reviews()), tokenizer),
    ]
    model = Reader(options.rank, options.lowest_layer)
    train(model, loss, english, validation, options)

    passages, held_out = _parted(list(written_passages("languages/*.txt")), HELD_OUT_PASSAGES)
    opinions = list(labelled_opinions(teacher))
    training = [
        *labelled,
        *switched(english, model.bert.embeddings.word_embeddings.weight.cpu(), tokenizer),
        *taught_examples(teacher.judge(further_reviews(options.public)), tokenizer),
        *examples([*REPEATS * passages, *parallel_passages(opinions)], tokenizer, 0),
    ]
    validation += examples(held_out, tokenizer, 0)
    train(model, loss, training, validation, stage(options, "languages", batch_size=24))

    # The last stage adds the score `quotable`, and dwells on private details within opinions.
    model.add_score()
    earlier = [
        *random.Random(0).sample(training, len(training) // REPLAYED),
        *examples(passages, tokenizer, 0),
    ]
    training = [
        *map(with_quotable, earlier),
        *quotable_examples(quotable_sentences(opinions, teacher), tokenizer),
    ]
    last = stage(options, "quotable", batch_size=24, learning_rate=0.6 * options.learning_rate)
    train(model, loss, training, list(map(with_quotable, validation)), last)
    for name, shift in SHIFTS.items():
        model.scores.bias.data[len(TOKEN_SCORES) + SENTENCE_SCORES.index(name)] += shift
    head = {f"scores.{name}": tensor for name, tensor in model.scores.named_parameters()}
    save_adapter(options.out, minilm.BASE, model.bert, tensors=head, further_scores="quotable")


if __name__ == "__main__":
    main()
