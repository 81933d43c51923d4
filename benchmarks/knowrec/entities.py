"""Checks a served text about a film, sharing no code with the product's own check."""

import re
from collections.abc import Sequence

from rexha_backend.types import Explanation

NAME = re.compile(r"\b(?:[A-Z\d][\w'.&-]*)(?: [A-Z\d][\w'.&-]*)*")
OPENINGS = re.compile(
    r"(?:^|(?<=\. )|(?<=\x00 ))(?:It|The|This|Like|Directed|Written|Produced|Starring|Co-\w+)\b"
)
ROLES = {
    "director": r"directed|director",
    "writer": r"written|wrote|screenplay|script|adapted",
    "producer": r"produced",
    "starring": r"stars|starr\w+|featur\w+|voices",
    "distributor": r"distributed|released",
    "music composer": r"composed|scored|music",
    "cinematography": r"cinematography",
    "editing": r"edited",
}
SLOT = "\x00"
ASIDE = re.compile(rf" \(as \w+ {SLOT}, which you \w+\)")


def unsupported(explanation: Explanation, facts: Sequence[tuple[str, str]]) -> list[str]:
    """Names and numbers that are not cited, not the film's, or in a role that its facts do not give them."""
    cited = [
        e
        for claim in explanation.claims
        for n in claim.evidence
        if (e := explanation.evidence[n]).kind == "fact"
    ]
    quoted = {e: tuple(e.quote.split(": ", 1)) for e in cited}
    faults = [
        e.quote
        for e, fact in quoted.items()
        if e.item_id == explanation.item_id and fact not in facts and fact[0] != "title"
    ]
    values = sorted({value for _, value in quoted.values()}, key=len, reverse=True)
    if not values:
        return faults + NAME.findall(OPENINGS.sub("", explanation.text))
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, values))})(?!\w)")
    mentions, skeleton = pattern.findall(explanation.text), pattern.sub(SLOT, explanation.text)
    labels = "|".join(f"{relation.capitalize()}:" for relation, _ in quoted.values())  # of a composed text
    faults += NAME.findall(re.sub(labels, "", OPENINGS.sub("", skeleton)))
    titles = {value for relation, value in quoted.values() if relation == "title"}
    roles: set[str] = set()
    for before, value in zip(ASIDE.sub(f" {SLOT}", skeleton).split(SLOT), mentions, strict=False):
        if not re.fullmatch(r",? (?:and )?", before):  # otherwise the list goes on, also past an aside
            last = re.split(r"\. ", before)[-1]
            roles = {role for role, words in ROLES.items() if re.search(rf"\b(?:{words})\b", last, re.I)}
            roles = set() if "its " in last else roles  # the plain sentences name the relation themselves
        faults += [
            f"{value} as {role}" for role in roles if (role, value) not in facts and value not in titles
        ]
    return faults


def coverage(text: str, facts: Sequence[tuple[str, str]]) -> float:
    """The share of the item's distinct values that the text holds."""
    values = {value.casefold() for _, value in facts}
    return sum(value in text.casefold() for value in values) / len(values)
