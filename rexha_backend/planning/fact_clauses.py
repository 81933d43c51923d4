"""A fact as a clause, in the frame that the generator's training texts most often give such a value.

No model reads the result, so a fact that has no sure frame gets no clause, and keeps its label.
"""

import re
from functools import cache

from rexha_backend.adapters import FOLDER
from rexha_backend.types import Record
from rexha_backend.words import NEGATION, NO_NOUN, stems, words

FILE = FOLDER / "clauses.json"
RELATION, VALUE = "<relation>", "<value>"
NAMING = f"its {RELATION} is {VALUE}"
MORE = " and more"
MOST_WORDS, MOST_BEFORE_A_NOUN = 5, 3  # of an entry

_BREAK = re.compile(r", | and ")
_PROSE = re.compile(r"[:;!?]|[a-z]{3}\. |\b[Ff]ree$")
_PASSIVE = re.compile(r"(?:not )?\w+(?:ed|able) (?:by|in|for|from|with|to|on|at)")
# "An oak", "an 18 cm" and "an LED", but "a unisex" and "a USB".
_TAKES_AN = re.compile(r"\ba (?=(?i:(?!uni|us[ebu]|eu|one\b)[aeiou])|8|1[18](?!\d)|[FHLMNRSX][A-Z\d])")


class Clauses(Record):
    """`recipes/clauses.py` learns them."""

    frames: dict[str, dict[str, str]]  # by relation, then by the value's shape
    proper: frozenset[str]  # relations whose values keep their capitals
    common: frozenset[str]  # words that the texts have in lower case

    def of(self, relation: str, value: str) -> str:
        """As in "it is made of oak", or empty."""
        name = " ".join(words(relation))
        if not (frame := self._frame(name, value)):
            return ""
        if name in self.frames and name not in self.proper and self.common.issuperset(words(value)):
            value = re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), value)
        before, slot, after = frame.replace(RELATION, relation).partition(VALUE)
        clause = before + value + after if slot else before
        # Only the frame's own article may change, and not an "a" in the value.
        return _TAKES_AN.sub(lambda found: "an " if found.end() <= len(before) else found[0], clause)

    def _frame(self, relation: str, value: str) -> str:
        shape = shape_of(relation, value)
        own = self.frames.get(relation) or self.frames.get(_other_number(relation), {})
        if shape == "flag":
            return self.frames.get(relation, {}).get(shape, "")
        if shape == "prose":
            return ""
        frames = [own.get(shape, "")]
        if relation not in self.frames:  # "colours" may borrow from "colour", unless the frame names it
            frames = [frame for frame in frames if RELATION not in frame]
        if frames == [f"it is {VALUE}"] and "flag" in self.frames.get(" ".join(words(value)), {}):
            return self.frames[" ".join(words(value))]["flag"].replace(RELATION, VALUE)
        if shape in ("name", "list"):
            frames += [frame for each in ("name", "list") if _is_open(frame := own.get(each, ""))]
        if _PASSIVE.fullmatch(relation):
            frames.append(f"it is {RELATION} {VALUE}")
        elif shape in ("count", "measure") and not NO_NOUN.search(relation) and not _is_plural(relation):
            frames.append(NAMING)
        return next((frame for frame in frames if frame and _suits(frame, value)), "")


@cache
def shipped_clauses() -> Clauses:
    return Clauses.model_validate_json(FILE.read_bytes())


def shape_of(relation: str, value: str) -> str:
    """Values of one shape can take each other's place in a sentence."""
    if value.casefold() == "yes":
        return "flag"
    if NEGATION.search(value) or _PROSE.search(value) or _longest_entry(value) > MOST_WORDS:
        return "prose"
    if stems(relation, 3) & stems(value, 3) or f"{relation}ed" in value:
        return "with its noun"  # as in "view: sea view" and "scent: unscented"
    if re.match(r"\W?\d", value):
        return "count" if re.fullmatch(r"[\d.,]+(?:(?:-| to )\d+)?", value) else "measure"
    if re.match(r"(?:an?|the) ", value):
        return "with an article"
    return "list" if _BREAK.search(value) else "name"


def _suits(frame: str, value: str) -> bool:
    own = NO_NOUN.sub("", frame.replace(RELATION, "").replace(VALUE, ""))  # less its prepositions
    # "It is dishwasher safe" would also give "it is wipe clean".
    if frame == f"it is {VALUE}" or stems(own) & stems(value):
        return False
    if frame.endswith(VALUE):
        return not (frame.endswith(f" a {VALUE}") and _is_plural(value))
    if value.endswith(MORE) or (", " in value and " and " not in value):
        return False
    return value[0].isdigit() or _longest_entry(value) <= MOST_BEFORE_A_NOUN


def _is_open(frame: str) -> bool:
    """It takes one name as well as several."""
    return frame.endswith(VALUE) and frame.split()[-2] not in ("a", "the", "is", "are")


def _longest_entry(value: str) -> int:
    return max(len(entry.split()) for entry in _BREAK.split(value))


def _is_plural(noun: str) -> bool:
    return noun.endswith("s") and not noun.endswith(("ss", "us"))


def _other_number(noun: str) -> str:
    return noun[:-1] if _is_plural(noun) else f"{noun}s"
