"""A sentence about an item, as a frame and the values that fill it.

"Perch is an oak chair by Ada Lind and Bo Marsh." has the frame "<title> is a <value> chair by <value>".
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from rexha_backend.lookup.facts import Triple
from rexha_backend.planning.fact_clauses import VALUE
from rexha_backend.reading.sentences import split
from rexha_backend.words import capitalised

TITLE, NAME = "<title>", "<name>"  # the latter is a name or number that no fact holds
MAX_TEXT = 2000  # characters that are read

_MASK = "\ua668"  # a capital letter that no text needs. With a number, it stands for a mention.
_TOKEN = re.compile(rf"{_MASK}\d+|\w+(?:['\u2019.&-][^\W{_MASK}]+)*|\S")
_KINDS = {",": ",", "and": ",", "-": "-"}
_PART = re.compile(r"(?P<list>(?:N[,-]*)*V(?:[,-]*[VN])*)|.")  # over the tokens' kinds
_VOWEL = re.compile(r"(?!eu|uni|us[eu]|one)[aeiou]|1[18]\b|8", re.IGNORECASE)


class Mention(NamedTuple):
    text: str
    facts: tuple[Triple, ...]  # those with this value. The title has none.
    aside: str = ""  # said after it

    @property
    def relations(self) -> set[str]:
        return {relation for relation, _ in self.facts}


class Sentence(NamedTuple):
    frame: str
    slots: Sequence[Sequence[Mention]]

    @property
    def facts(self) -> list[Triple]:
        return [fact for slot in self.slots for mention in slot for fact in mention.facts]

    @property
    def repeats(self) -> int:
        names = [mention.text for slot in self.slots for mention in slot]
        return len(names) - len(set(names))

    @property
    def stale(self) -> int:
        """The slots that name nothing new."""
        names = [{mention.text for mention in slot} for slot in self.slots]
        return sum(own <= set().union(*names[:at]) for at, own in enumerate(names))

    def heads(self) -> list["Sentence"]:
        """The sentence ended after each list of values, the longest first."""
        pieces = self.frame.split(VALUE)
        ends = [at + 1 for at, is_modifier in enumerate(modifier_slots(self.frame)) if not is_modifier]
        return [Sentence(VALUE.join([*pieces[:end], ""]), self.slots[:end]) for end in reversed(ends)]

    def cut(self, most: int, keep: Triple | None = None) -> "Sentence":
        """A list that would lose the fact to `keep` has it in its last place."""

        def kept(slot: Sequence[Mention]) -> Sequence[Mention]:
            late = [mention for mention in slot[most:] if keep in mention.facts][:1]
            return [*slot[: most - len(late)], *late]

        return self._replace(slots=list(map(kept, self.slots)))

    def worded(self, title: str, partial: Collection[str] = ()) -> str:
        """A list of a `partial` relation says that there is more."""
        words: list[str] = []
        slots = zip(self.slots, modifier_slots(self.frame), strict=True)
        for word in self.frame.split():
            if word == VALUE:
                slot, is_modifier = next(slots)
                names = [(each.text if is_modifier else each.facts[0][1]) + each.aside for each in slot]
                more = [] if slot[0].relations.isdisjoint(partial) else ["more"]
                word = " ".join(names) if is_modifier else _listed([*names, *more])
            elif word == TITLE:
                word = title
            elif not words:
                word = capitalised(word)
            if words[-1:] == ["a"] and _VOWEL.match(word):
                words[-1] = "an"
            words.append(word)
        return " ".join(words).replace(" , ", ", ").removesuffix(".") + "."


def modifier_slots(frame: str) -> list[bool]:
    """For each slot, whether it is in a noun phrase, where values keep their spelling and take no "and"."""
    words = frame.split()
    return [words[at - 1] in ("a", VALUE) for at, word in enumerate(words) if word == VALUE]


def read(text: str, title: str, facts: Iterable[Triple], aliases: Mapping[str, str]) -> list[Sentence]:
    """Unknown names beside a value are lost. Values are found first, since "Bros." ends no sentence."""
    values: dict[str, list[Triple]] = defaultdict(list)
    for fact in facts:
        values[fact[1].lower()].append(fact)
    values |= {word: values[value.lower()] for word, value in aliases.items() if value.lower() in values}
    mentions: list[Mention] = []

    def mask(found: re.Match[str]) -> str:
        own = tuple(values.get(found[0].lower(), ()))
        is_title = found[0] == title and not (own and found.start())
        if not (own or is_title):
            return found[0]
        mentions.append(Mention(found[0], () if is_title else own))
        following = found.string[found.end() :].lstrip()[:1]
        ends = found[0].endswith(".") and (not following or following.isupper())
        return f"{_MASK}{len(mentions) - 1}{'.' if ends else ''}"

    names = sorted(filter(None, {title, *values}), key=len, reverse=True)
    line = " ".join(text[:MAX_TEXT].replace(_MASK, "").split())
    if names:
        line = re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", mask, line, flags=re.IGNORECASE)
    return [_sentence(_TOKEN.findall(each.removesuffix(".")), mentions) for each in split(line)]


def _sentence(tokens: Sequence[str], mentions: Sequence[Mention]) -> Sentence:
    found = [mentions[int(token[1:])] if token[0] == _MASK else None for token in tokens]

    def kind(at: int) -> str:
        if mention := found[at]:
            return "V" if mention.facts else "T"
        is_name = any(map(str.isdigit, tokens[at])) or (at > 0 and tokens[at][0].isupper())
        return "N" if is_name else _KINDS.get(tokens[at], "w")

    kinds = "".join(map(kind, range(len(tokens))))
    frame: list[str] = []
    slots: list[list[Mention]] = []
    for part in _PART.finditer(kinds):
        if not part["list"]:
            word = tokens[part.start()].lower()
            frame.append({"T": TITLE, "N": NAME}.get(part[0], "a" if word == "an" else word))
            continue
        last = None
        for at in range(*part.span()):
            if mention := found[at]:
                # Values side by side, as in "a 1995 comedy", have a slot for each relation.
                if last is None or not ("," in kinds[last:at] or mention.relations & slots[-1][-1].relations):
                    frame.append(VALUE)
                    slots.append([])
                slots[-1].append(mention)
                last = at
    return Sentence(" ".join(frame), slots)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{', '.join(names[:-1])}, and {names[-1]}"
