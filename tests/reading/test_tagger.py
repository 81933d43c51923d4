"""The shipped tagger, on model-written sentences that it was not trained on."""

import json
from types import SimpleNamespace

import pytest

from rexha_backend.adapters import shipped
from rexha_backend.reading.opinions import Reading
from rexha_backend.reading.tagger import runs, tag_of


def mentioned(reader, text):
    [reading] = reader.read([("", text)])
    return {
        mark + each.quote[start:end] for each in reading.opinions for mark, start, end, _ in each.mentions
    }


def test_it_was_trained_over_this_reader():
    assert shipped("tagger").metadata["over"] == shipped("reader").digest


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "The lamb dumplings were superb, but the fried rice was greasy.",
            {"+lamb dumplings", "-fried rice"},
        ),
        ("I love the padded shoulder strap on this backpack.", {"+padded shoulder strap", "=backpack"}),
        ("Great food, great service and a nice atmosphere.", set()),
        ("My old kettle had a lovely glass lid.", set()),
    ],
)
def test_it_marks_what_is_praised_or_blamed_by_name(reader, text, wanted):
    assert mentioned(reader, text) == wanted


def test_mentions_are_stored_whole(reader):
    [reading] = reader.read([("", "The lamb dumplings were superb.")])
    row = SimpleNamespace(**reading._asdict() | {"opinions": json.loads(json.dumps(reading.opinions))})
    assert reading.opinions[0].mentions and Reading.of_row(row) == reading


def test_a_phrase_needs_its_first_word():
    first, later = tag_of("+", True), tag_of("+", False)
    assert list(runs([later, 0, first, later, first, tag_of("-", False)])) == [("+", 2, 3), ("+", 4, 4)]
