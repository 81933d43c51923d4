"""Splits a text about an item into its title, its facts' values, and everything else."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from rexha_backend.lookup.facts import Triple


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PIECE = re.compile(r"[A-Z]\.(?= ?[A-Z])|\w+(?:['\u2019.&/-]\w+|(?<=\d),\d+)*|\S")
PREPOSITIONS = vocabulary("by with from of in on as for to")
# They assert nothing by themselves. Negations, "who" and "which" are missing on purpose.
GLUE = PREPOSITIONS | vocabulary("a an the this it its is was are has and also")
JOINTS = (",", "and")
_ENDS = frozenset(".!?")


class Kind(StrEnum):
    TITLE = "T"
    VALUE = "V"
    NAME = "N"  # a name or number that no fact holds
    GLUE = "g"
    WORD = "w"
    COMMA = ","
    OTHER = "?"


class Unit(NamedTuple):
    kind: Kind
    text: str
    facts: tuple[Triple, ...] = ()  # those with this value
    start: int = 0
    end: int = 0

    @property
    def word(self) -> str:
        return self.text.casefold()


def _key(text: str) -> tuple[str, ...]:
    return tuple(piece.casefold() for piece in _PIECE.findall(text))


def sentences(text: str, title: str, facts: Iterable[Triple]) -> list[list[Unit]]:
    """Each without its full stop. Names are found first, since "Warner Bros." ends no sentence."""
    values: dict[tuple[str, ...], list[Triple]] = defaultdict(list)
    for fact in facts:
        values[_key(fact[1])].append(fact)
    name = _key(title)
    lengths = sorted({len(key) for key in (name, *values) if key}, reverse=True)
    pieces = list(_PIECE.finditer(text))
    lowered = tuple(piece[0].casefold() for piece in pieces)
    found: list[list[Unit]] = [[]]
    at = 0
    while at < len(pieces):
        sentence = found[-1]
        key = next((key for n in lengths if (key := lowered[at : at + n]) == name or key in values), None)
        if key and (len(key) > 1 or key[0] not in GLUE or (key == name and not sentence)):
            spelled = text[pieces[at].start() : pieces[at + len(key) - 1].end()]
            is_title = key == name and not (sentence and key in values)
            unit = Unit(Kind.TITLE, title) if is_title else Unit(Kind.VALUE, spelled, tuple(values[key]))
        else:
            key, unit = lowered[at : at + 1], _plain(pieces[at][0], first=not sentence)
        unit = unit._replace(start=pieces[at].start(), end=pieces[at + len(key) - 1].end())
        at += len(key)
        if unit.text not in _ENDS:
            _append(sentence, unit)
        if unit.text in _ENDS or (key[-1] in _ENDS and lowered[at : at + 1] and _opens(pieces[at][0])):
            found.append([])
    return [sentence for sentence in found if sentence]


def _plain(piece: str, first: bool) -> Unit:
    if not piece[0].isalnum():
        return Unit(Kind.COMMA if piece == "," else Kind.OTHER, piece)
    if piece in GLUE or (first and piece.lower() in GLUE):
        return Unit(Kind.GLUE, piece)
    plain = (piece[1:] if first else piece).islower() and not any(map(str.isdigit, piece))
    return Unit(Kind.WORD if plain else Kind.NAME, piece)


def _append(sentence: list[Unit], unit: Unit) -> None:
    """The words of an unknown name are one unit."""
    if sentence and sentence[-1].kind == unit.kind == Kind.NAME:
        sentence[-1] = sentence[-1]._replace(text=f"{sentence[-1].text} {unit.text}", end=unit.end)
    else:
        sentence.append(unit)


def _opens(piece: str) -> bool:
    return piece.istitle() and piece.lower() in GLUE


def take_list(units: list[Unit]) -> list[list[Unit]]:
    """Remove a leading list of values and names, and give its entries. "Tom Ito Jr" is one, of two units."""
    entries: list[list[Unit]] = []
    while True:
        start = 0
        while entries and start < min(2, len(units)) and units[start].word in JOINTS:
            start += 1
        end = start
        while end < len(units) and units[end].kind in (Kind.VALUE, Kind.NAME):
            end += 1
        if end == start:
            return entries
        entries.append(units[start:end])
        del units[:end]


def listed(values: Sequence[str]) -> str:
    return " and ".join(values) if len(values) < 3 else f"{', '.join(values[:-1])}, and {values[-1]}"
