"""Cuts a generated description down to what the item's facts bear out.

A sentence is read as clauses. Each is a frame of glue and cues, then a list of values: "written and
directed by | A and B". A value stays only if it has the relation of every cue in its frame. The first
clause that holds any other word ends the sentence. So the result has the model's words in the model's
order, and states nothing but facts.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rexha_backend.knowrec.inputs import Triple
from rexha_backend.knowrec.lexicon import ARTICLES, Lexicon, noun_phrase
from rexha_backend.knowrec.reading import JOINTS, Kind, Unit, listed, sentences, take_list

MAX_LISTED = 4
_COPULAS = ("is", "was", "are")


class Sentence(NamedTuple):
    text: str
    facts: tuple[Triple, ...]
    names_item: bool


class _Clause(NamedTuple):
    frame: list[Unit]
    said: str  # empty if nothing in it is true and new
    facts: list[Triple]


def ground(text: str, title: str, facts: Sequence[Triple], lexicon: Lexicon, room: int) -> list[Sentence]:
    """The true part of `text`, in at most `room` characters when joined by spaces."""
    kept: list[Sentence] = []
    for units in sentences(text, title, facts):
        stated = {fact for sentence in kept for fact in sentence.facts}
        fitting = [
            each for each in _Reader(units, facts, lexicon, stated).endings() if len(each.text) <= room
        ]
        if fitting:
            kept.append(fitting[-1])
            room -= len(fitting[-1].text) + 1
    return kept


class _Reader:
    def __init__(
        self, units: list[Unit], facts: Sequence[Triple], lexicon: Lexicon, stated: set[Triple]
    ) -> None:
        self._units, self._lexicon, self._stated = units, lexicon, stated
        self._modifiers = {fact[1].casefold(): fact for fact in facts if fact[0] in lexicon.modifiers}

    def endings(self) -> Iterator[Sentence]:
        """The sentence, ended after each of its true clauses in turn."""
        frames: list[Unit] = []
        pieces: list[str] = []
        facts: list[Triple] = []
        joined = True
        while clause := self._clause():
            frame = clause.frame
            if not clause.said:
                # Only a clause that has no verb of its own can be stepped over.
                if not pieces or any(unit.word in (*_COPULAS, "it", "has") for unit in frame):
                    return
                if not self._units or self._units[0].word not in JOINTS:
                    return
                joined = joined and (frame[0].word in JOINTS or len(pieces) > 1)
                continue
            while not joined and frame[0].word in JOINTS:
                frame = frame[1:]
            joined = True
            frames += frame
            pieces.append(" ".join([*(unit.text for unit in frame), clause.said]))
            facts += clause.facts
            self._stated.update(clause.facts)
            if facts and self._has_subject(frames):
                text = " ".join(pieces).replace(" , ", ", ").removesuffix(".") + "."
                text = text if frames[0].kind == Kind.TITLE else text[0].upper() + text[1:]
                yield Sentence(text, tuple(facts), any(unit.kind == Kind.TITLE for unit in frames))

    def _clause(self) -> _Clause | None:
        units, cues = self._units, self._lexicon.cues
        frame: list[Unit] = []
        while units and self._is_framing(units[0]):
            frame.append(units.pop(0))
            if len(frame) > 1 and frame[-2].word in _COPULAS and frame[-1].word in ARTICLES:
                return None if any(unit.word in cues for unit in frame) else self._definition(frame)
        places = [at for at, unit in enumerate(frame) if unit.kind == Kind.WORD and unit.word in cues]
        entries = take_list(units)
        if not places or not entries:
            return None
        frames, between = [frame], frame[places[0] : places[-1] + 1]
        # Of "written and directed by", the half that is true can stand alone.
        if all(unit.word in JOINTS or unit.word in cues for unit in between) and "and" in (
            u.word for u in between
        ):
            frames += [[*frame[: places[0]], frame[at], *frame[places[-1] + 1 :]] for at in reversed(places)]
        clauses = [self._checked(each, entries) for each in frames]
        return next((clause for clause in clauses if clause.said), clauses[0])

    def _checked(self, frame: list[Unit], entries: list[list[Unit]]) -> _Clause:
        cues = self._lexicon.cues
        relations = {cues[unit.word] for unit in frame if unit.kind == Kind.WORD and unit.word in cues}
        values: list[str] = []
        facts: list[Triple] = []
        for unit, *rest in entries:
            own = [(relation, value) for relation, value in unit.facts if relation in relations]
            is_true = not rest and {relation for relation, _ in own} == relations
            if is_true and len(values) < MAX_LISTED and not {*self._stated, *facts}.issuperset(own):
                values.append(own[0][1])
                facts += own
        return _Clause(frame, listed(values), facts)

    def _is_framing(self, unit: Unit) -> bool:
        known = unit.kind == Kind.WORD and (
            unit.word in self._lexicon.cues or unit.word in self._lexicon.kinds
        )
        return known or unit.kind in (Kind.GLUE, Kind.COMMA, Kind.TITLE)

    def _definition(self, frame: list[Unit]) -> _Clause | None:
        """'is a 1990 American romantic film', less the modifiers that no fact supports."""
        phrase = noun_phrase(self._units, self._lexicon.cues)
        heads = [at for at, unit in enumerate(phrase) if unit.word in self._lexicon.kinds]
        if not heads and not (phrase and self._support(phrase[-1])):
            return None
        phrase = phrase[: heads[-1] + 1] if heads else phrase
        del self._units[: len(phrase)]
        words, facts = [], []
        for unit in phrase:
            support = [fact for fact in self._support(unit) if fact not in (*self._stated, *facts)]
            if support or unit.word in self._lexicon.kinds:
                words.append(unit.text)
                facts += support
        if not words:
            return None
        unchanged = words[0] == phrase[0].text
        article = frame[-1].text if unchanged else ARTICLES[bool(re.match("[aeiou8]", words[0], re.I))]
        return _Clause(frame[:-1], " ".join([article, *words]), facts)

    def _support(self, modifier: Unit) -> list[Triple]:
        """The facts that it stands for: one for each part of 'comedy-drama', or none at all."""
        whole = modifier.word in self._modifiers
        names = [modifier.word] if whole else modifier.word.split("-")
        known, aliases = self._modifiers, self._lexicon.aliases
        found = [known.get(name) or known.get(aliases.get(name, "").casefold()) for name in names]
        return [fact for fact in found if fact] if all(found) else []

    def _has_subject(self, frames: Sequence[Unit]) -> bool:
        """Whether the item, or a part such as 'the screenplay', is followed by a verb."""
        cues, kinds = self._lexicon.cues, self._lexicon.kinds
        units = [unit for unit in frames if unit.word != "also"]
        for at, (unit, verb) in enumerate(pairwise(units)):
            definite = at > 0 and units[at - 1].word in ("the", "this")
            is_item = unit.kind == Kind.TITLE or unit.word == "it" or (definite and unit.word in kinds)
            if verb.word in _COPULAS and (is_item or (definite and unit.word in cues)):
                return True
            if is_item and (verb.word == "has" or verb.word in cues):
                return True
        return False
