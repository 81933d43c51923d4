"""Model-written frames, filled with opinions and with names, addresses, illnesses or harmless words.

A frame is a passage of guides/reading.md with slots in brackets. A line `SLOT: a, b` lists a slot's fillers.
"""

import random
import re

from recipes.common import DATA
from recipes.reader import parse_sentence
from rexha_backend.words import capitalised

_FILLERS = re.compile(r"([a-z]+): (.*)")
_SLOT = re.compile(r"\[([a-z]+)\]")


def framed_sentences(opinions, times):
    """`opinions` has, for each language, spans in braces with their marks."""
    rng = random.Random(0)
    for file in sorted((DATA / "reader/frames").glob("*.txt")):
        lines = file.read_text("utf-8").splitlines()
        fillers = {found[1]: found[2].split(", ") for found in map(_FILLERS.fullmatch, lines) if found}
        fillers["opinion"] = opinions[file.stem]
        for frame in times * [line for line in lines if not _FILLERS.fullmatch(line)]:
            sentence = parse_sentence(_filled(frame, fillers, rng))
            yield sentence._replace(text=capitalised(sentence.text))


def _filled(frame, fillers, rng):
    return _SLOT.sub(lambda slot: rng.choice(fillers[slot[1]]), frame)
