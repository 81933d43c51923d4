"""Items to build groups from: the model-written ones, and public reviews of one kind taken as one item."""

import random
import re
from typing import NamedTuple

import numpy as np

from recipes.common import DATA
from recipes.groups import review_texts
from recipes.points import TAGGED
from rexha_backend.highlights.items import Item
from rexha_backend.highlights.voices import ReadReview
from rexha_backend.highlights.workings import Workings

SOURCES = ("electronics", "fashion", "home")
REVIEWS = 18  # in an item made of public reviews


class Listing(NamedTuple):
    source: str | None  # None: model-written
    texts: dict[int, str]  # by row
    title: str = ""

    def read(self, reader):
        readings = reader.read([("", text) for text in self.texts.values()])
        reviews = [
            ReadReview(row, str(row), "", row, None, None, text, reading)
            for (row, text), reading in zip(self.texts.items(), readings, strict=True)
        ]
        return Item("", self.title, (), reviews, Workings(), ())

    def place(self, opinion):
        """How an opinion is written down, as `recipes.groups` reads it. No public text is."""
        if not self.source:
            return [opinion.quote, opinion.start, opinion.end]
        for row, text in self.texts.items():
            if (at := text.find(opinion.quote)) >= 0:
                return [self.source, row, at, at + len(opinion.quote), opinion.start, opinion.end]
        return None


def written_listings(folder, half):
    """Those of `reviews/FOLDER`, and every other item of guides/points.md without its tags."""
    untagged = _listings(sorted((DATA / "items").glob("*.txt")))[half::2]
    return _listings(sorted((DATA / "reviews" / folder).glob("*.txt"))) + untagged


def _listings(files):
    texts = (TAGGED.sub(r"\2", file.read_text("utf-8")) for file in files)
    blocks = (block for text in texts for block in re.split(r"(?m)^# ", text)[1:])
    return [
        Listing(None, dict(enumerate(re.findall(r"(?m)^> (.*)", block))), block.partition("\n")[0].title())
        for block in blocks
    ]


def named_listings():
    """All the model-written ones, by their file and their place in it."""
    files = sorted([*DATA.glob("reviews/*/*.txt"), *DATA.glob("items/*.txt")])
    return {
        f"{file.relative_to(DATA)}#{at}": each for file in files for at, each in enumerate(_listings([file]))
    }


def public_listings(public, encoder, count, half):
    """Each is a review with its nearest neighbours. The rows' two halves give separate items."""
    rng = random.Random(0)
    for source in SOURCES:
        texts = review_texts(public, source)
        rows = np.array([row for row in range(half, len(texts), 2) if 90 < len(texts[row]) < 700])
        vectors = encoder.encode([texts[row][:160] for row in rows])
        for _ in range(count // len(SOURCES)):
            cosines = vectors @ vectors.T
            crowded = np.argsort(-np.partition(cosines, -REVIEWS)[:, -REVIEWS:].mean(1))[:40]
            nearest = np.argsort(-cosines[rng.choice(crowded)])
            yield Listing(source, {int(row): texts[row] for row in rows[nearest[:REVIEWS]]})
            rows, vectors = rows[nearest[REVIEWS:]], vectors[nearest[REVIEWS:]]
