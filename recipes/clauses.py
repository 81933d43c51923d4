"""Learns the frames in which code words a fact, from the generator's model-written texts."""

import json
import re
from collections import Counter, defaultdict

from recipes.generator import FILES, examples
from rexha_backend.methods.rexha.frames import read
from rexha_backend.methods.rexha.notes import FACT
from rexha_backend.planning.fact_clauses import FILE, RELATION, VALUE, shape_of
from rexha_backend.words import words

# A frame that borrowed its verb from the fact before it may have been cut wrongly.
CLAUSE = re.compile(r"(?:it|(?:its|the) .+?) (?:is|are|was|can|came|\w{2,}s)(?: [a-z<>]+)+")


def learn():
    frames, capitals, common = defaultdict(lambda: defaultdict(Counter)), Counter(), set()
    for notes, text in (each for name in FILES for each in examples(name)):
        common.update(re.findall(r"\b[a-z]+\b", text))
        facts = [note for note in notes if note.head == FACT]
        if not (reading := facts == notes and read(notes, text, ())):
            continue
        for note, (_, frame) in zip(facts, reading.facts, strict=True):
            relation, _, value = note.text.partition(": ")
            name, shape = " ".join(words(relation)), shape_of(relation, value)
            is_bare = frame == f"it has a {VALUE}" and shape != "with its noun"  # "neckline: crew"
            if shape != "prose" and not is_bare and CLAUSE.fullmatch(frame.replace(RELATION, name)):
                frames[name][shape][frame] += 1
                capitals[name] += 1 if value in text and re.search("[A-Z][a-z]", value) else -1
    return {
        "frames": {
            name: {shape: counts.most_common(1)[0][0] for shape, counts in sorted(own.items())}
            for name, own in sorted(frames.items())
        },
        "proper": sorted(name for name, lead in capitals.items() if lead >= 0),
        "common": sorted(common),
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(learn(), indent=0) + "\n", "utf-8")
