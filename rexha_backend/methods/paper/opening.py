"""How a text starts, up to the item's name.

Greedy decoding never names the item unless most targets do, and all in the same way.
"""

import re
from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from rexha_backend.store.targets import Target
from rexha_backend.words import clip

NAMING_SHARE = 0.05  # of the targets must name their item early
USUAL_SHARE = 0.1  # of those must share an opening
MOST_WORDS = 8  # before the name
MOST_NAME_CHARACTERS = 80


def name_of(title: str) -> str:
    """The title without its subtitle, series or variant."""
    return clip(re.split(r"[:(\[]", title)[0], MOST_NAME_CHARACTERS)


def opening_for(title: str, usual: str | None) -> str:
    """The `usual` opening and the item's name. Empty if either is missing."""
    name = name_of(title)
    return usual + name if usual is not None and name else ""


def usual_opening(targets: Sequence[Target]) -> str | None:
    """Of the usual words before a name, those that most targets start with. None if few name their item."""
    openings: Counter[str] = Counter()
    for target in targets:
        if name := name_of(target.item_title):
            before, found, _ = target.answer.partition(name)
            if found and len(before.split()) <= MOST_WORDS:
                openings[before] += 1
    if openings.total() < NAMING_SHARE * len(targets):
        return None
    usual = [
        text for text, count in openings.most_common() if count >= max(2, USUAL_SHARE * openings.total())
    ]

    def agreement(opening: str) -> int:
        return sum(len(commonprefix([opening, target.answer])) for target in targets)  # noqa: RUF071

    return max(usual, key=agreement, default=None)
