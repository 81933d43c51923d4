"""How the check of generated texts treats the recipe's own texts, and corrupted copies of them.

A fifth of the texts are held out, and judged by a phrasebook that was learnt from the others.
"""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from statistics import fmean

from recipes.generator import FILES, examples
from rexha_backend.cli import describe
from rexha_backend.methods.rexha.check import notes_told
from rexha_backend.methods.rexha.notes import FACT, Note
from rexha_backend.methods.rexha.phrasebook import Phrasebook, shipped_phrasebook
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.settings import load_settings

HELD_OUT = 5  # one in this many
DESCRIBED = re.compile(r"the (\w+) (?:is|are) (\w+)\b")


def swapped(text: str, first: str, second: str) -> str:
    pattern = rf"\b(?:{re.escape(first)}|{re.escape(second)})\b"
    return re.sub(pattern, lambda found: second if found[0] == first else first, text)


def corrupted(notes: Sequence[Note], text: str) -> Iterator[tuple[str, str]]:
    yield "dropped_negation", re.sub(r" (?:not|no|never)\b", "", text, count=1)
    yield "changed_number", re.sub(r"\d+", lambda found: str(int(found[0]) + 1), text, count=1)
    if all(note.head != "Many" for note in notes):
        yield "stronger_speaker", re.sub(r"\. (?:Some|Several|Others)\b", ". Many", text)
    described = [found.groups() for note in notes if (found := DESCRIBED.match(note.text))]
    if len(described) > 1:
        (subject, quality), (other_subject, other_quality) = described[:2]
        yield "swapped_subjects", swapped(text, subject, other_subject) if quality != other_quality else text
        yield "moved_adjectives", swapped(text, quality, other_quality) if subject != other_subject else text
    statements = [note.text for note in notes if note.head != FACT and note.text in text]
    if len(statements) > 1 and statements[0] == notes[0].text:
        yield "moved_count", swapped(text, *statements[:2])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.check", description=__doc__)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    settings = load_settings()
    entails = Entailment(settings.verifier, settings).entails
    texts = {name.removesuffix(".tsv"): list(examples(name)) for name in FILES}
    unseen = Phrasebook.learn(
        [each for own in texts.values() for at, each in enumerate(own) if at % HELD_OUT]
    )
    result: dict[str, object] = {}
    faults: dict[str, list[bool]] = {}
    for name, own in texts.items():
        held = own[::HELD_OUT]
        passed = [each for each in held if notes_told(*each, shipped_phrasebook(), entails)]
        result[name] = {
            "texts": len(held),
            "pass": len(passed) / len(held),
            "pass_unseen": fmean(bool(notes_told(*each, unseen, entails)) for each in held),
        }
        for notes, text in own:
            for fault, false in corrupted(notes, text):
                if false != text:
                    faults.setdefault(fault, []).append(
                        bool(notes_told(notes, false, shipped_phrasebook(), entails))
                    )
    result["corrupted"] = {fault: f"{sum(own)} of {len(own)} pass" for fault, own in faults.items()}
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
