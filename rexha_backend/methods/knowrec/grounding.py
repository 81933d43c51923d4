"""Cuts a generated description down to what the item's facts bear out.

A sentence is read as clauses. Each is a frame of glue and cues, then a list of values: "written and
directed by | A and B". A value stays only if it has the relation of every cue in its frame. The first
clause that holds any other word ends the sentence. So the result has the model's words in the model's
order, and states nothing but facts.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.lexicon import ARTICLES, Lexicon, cue_at, noun_phrase, starts_statement
from rexha_backend.methods.knowrec.reading import JOINTS, Kind, Unit, listed, sentences, take_list

MAX_LISTED = 4
YEAR = re.compile(r"1[5-9]\d\d|20\d\d")
VOWEL = re.compile(r"(?!eu|uni|us[eu]|one)[aeiou]|18", re.IGNORECASE)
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
    item = _Item(lexicon, facts)
    for units in sentences(text, title, facts):
        stated = {fact for sentence in kept for fact in sentence.facts}
        if fitting := [each for each in _Reader(units, item, stated).endings() if len(each.text) <= room]:
            kept.append(fitting[-1])
            room -= len(fitting[-1].text) + 1
    return kept


class _Item:
    """The words that may stand in 'is a ...'."""

    def __init__(self, lexicon: Lexicon, facts: Sequence[Triple]) -> None:
        self.lexicon = lexicon
        modifiers = [fact for fact in facts if fact[0] in lexicon.modifiers]
        # A bare number takes its meaning from the unit after it. Only a year needs none.
        numeric = [fact for fact in modifiers if not any(map(str.isalpha, fact[1]))]
        years = numeric if len(numeric) == 1 and YEAR.fullmatch(numeric[0][1]) else []
        self._modifiers = {f[1].casefold(): f for f in modifiers if f in years or f not in numeric}

    def support(self, modifier: Unit) -> list[Triple]:
        """The facts that it stands for: one for each part of 'comedy-drama', or none at all."""
        known, aliases = self._modifiers, self.lexicon.aliases
        names = [modifier.word] if modifier.word in known else modifier.word.split("-")
        found = [known.get(name) or known.get(aliases.get(name, "").casefold()) for name in names]
        return [fact for fact in found if fact] if all(found) else []


class _Reader:
    def __init__(self, units: list[Unit], item: _Item, stated: set[Triple]) -> None:
        self._units, self._item, self._lexicon, self._stated = units, item, item.lexicon, stated

    def endings(self) -> Iterator[Sentence]:
        """The sentence, ended after each of its true clauses in turn."""
        frames: list[Unit] = []
        pieces: list[str] = []
        facts: list[Triple] = []
        after_noun = False  # the clause that followed "is a film" has been stepped over
        while clause := self._clause():
            frame = clause.frame
            if not clause.said:
                # Only a clause that has no verb of its own can be stepped over.
                has_verb = any(unit.word in (*_COPULAS, "it", "has") for unit in frame)
                if not pieces or has_verb or not self._units or self._units[0].word not in JOINTS:
                    return
                after_noun |= len(pieces) == 1 and frame[0].word not in JOINTS
                continue
            bare = list(dropwhile(lambda unit: unit.word in JOINTS, frame))
            if after_noun and not bare[0].word.endswith("s"):  # "film starring", but "film and stars"
                frame = bare
            after_noun = False
            frames += frame
            pieces.append(" ".join([*(unit.text for unit in frame), clause.said]))
            facts += clause.facts
            self._stated.update(clause.facts)
            if facts and self._has_subject(frames):
                text = " ".join(pieces).replace(" , ", ", ").removesuffix(".") + "."
                text = text if frames[0].kind == Kind.TITLE else text[0].upper() + text[1:]
                yield Sentence(text, tuple(facts), any(unit.kind == Kind.TITLE for unit in frames))

    def _clause(self) -> _Clause | None:
        units, frame = self._units, []
        while units and self._is_framing(units[0]):
            frame.append(units.pop(0))
            if len(frame) > 1 and frame[-2].word in _COPULAS and frame[-1].word in ARTICLES:
                return None if any(map(self._is_cue, frame)) else self._definition(frame)
        places = [at for at, unit in enumerate(frame) if self._is_cue(unit)]
        entries = take_list(units)
        if not places or not entries:
            return None
        if units and not self._may_follow_value(units[0]):  # "milk" is not "milk chocolate"
            entries.pop()
        frames, between = [frame], frame[places[0] : places[-1] + 1]
        # Of "written and directed by", the half that is true can stand alone.
        if all(u.word in JOINTS or self._is_cue(u) for u in between) and any(
            u.word == "and" for u in between
        ):
            frames += [[*frame[: places[0]], frame[at], *frame[places[-1] + 1 :]] for at in reversed(places)]
        clauses = [self._checked(each, entries) for each in frames]
        return next((clause for clause in clauses if clause.said), clauses[0])

    def _checked(self, frame: list[Unit], entries: list[list[Unit]]) -> _Clause:
        cues = self._lexicon.cues
        relations = {cues.get(cue_at(frame, at)) for at, unit in enumerate(frame) if self._is_cue(unit)}
        values: list[str] = []
        facts: list[Triple] = []
        for unit, *rest in entries:
            own = [(relation, value) for relation, value in unit.facts if relation in relations]
            is_true = not rest and {relation for relation, _ in own} == relations
            if is_true and len(values) < MAX_LISTED and not {*self._stated, *facts}.issuperset(own):
                values.append(own[0][1])
                facts += own
        return _Clause(frame, listed(values), facts)

    def _definition(self, frame: list[Unit]) -> _Clause | None:
        """'is a 1990 American romantic film', less the modifiers that no fact supports."""
        phrase, item = noun_phrase(self._units, self._lexicon.cue_words), self._item
        if not phrase or not (phrase[-1].word in self._lexicon.kinds or item.support(phrase[-1])):
            return None
        del self._units[: len(phrase)]
        words: list[str] = []
        facts: list[Triple] = []
        for unit in phrase:
            support = [fact for fact in item.support(unit) if fact not in (*self._stated, *facts)]
            if support or unit is phrase[-1]:
                words.append(unit.text)
                facts += support
        article = frame[-1].text if words[0] == phrase[0].text else ARTICLES[bool(VOWEL.match(words[0]))]
        return _Clause(frame[:-1], " ".join([article, *words]), facts)

    def _is_cue(self, unit: Unit) -> bool:
        return unit.kind == Kind.WORD and unit.word in self._lexicon.cue_words

    def _is_framing(self, unit: Unit) -> bool:
        plain = unit.kind in (Kind.GLUE, Kind.COMMA, Kind.TITLE)
        return plain or self._is_cue(unit) or unit.text in self._lexicon.kinds

    def _may_follow_value(self, unit: Unit) -> bool:
        plain = unit.kind in (Kind.GLUE, Kind.COMMA) or unit.text in "(;"
        return plain or self._is_cue(unit) or starts_statement(unit)

    def _has_subject(self, frames: Sequence[Unit]) -> bool:
        """Whether the item, or a part such as 'the screenplay', is followed by a verb."""
        units = [unit for unit in frames if unit.word != "also"]
        for at, (unit, verb) in enumerate(pairwise(units)):
            definite = at > 0 and units[at - 1].word in ("the", "this")
            is_item = (
                unit.kind == Kind.TITLE
                or unit.word == "it"
                or (definite and unit.word in self._lexicon.kinds)
            )
            if verb.word in _COPULAS and (is_item or (definite and self._is_cue(unit))):
                return True
            if is_item and (verb.word == "has" or self._is_cue(verb)):
                return True
        return False
