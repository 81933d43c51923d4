"""A description, cut down to what a model can learn from the facts.

A plot summary, or a cast list longer than the facts', only teaches it to invent.
"""

from collections.abc import Sequence

from rexha_backend.lookup.facts import Triple
from rexha_backend.methods.knowrec.lexicon import MAX_TEXT
from rexha_backend.methods.knowrec.reading import Kind, Unit, listed, sentences, take_list


def focus(description: str, title: str, facts: Sequence[Triple]) -> str:
    """The first sentence and those that state a new fact, without the unknown names in their lists."""
    text = " ".join(description[:MAX_TEXT].split())
    kept: list[str] = []
    stated: set[Triple] = set()
    for units in sentences(text, title, facts):
        own = {fact for unit in units for fact in unit.facts}
        if not kept or own - stated:
            kept.append(_without_strangers(text, units).removesuffix(".") + ".")
        stated |= own
    return " ".join(kept)


def _without_strangers(text: str, units: list[Unit]) -> str:
    pieces, written, end = [], units[0].start, units[-1].end
    while units:
        entries = take_list(units)
        values = [entry[0].text for entry in entries if [unit.kind for unit in entry] == [Kind.VALUE]]
        strangers = [entry for entry in entries if all(unit.kind == Kind.NAME for unit in entry)]
        if values and strangers and len(values) + len(strangers) == len(entries):
            if not any(map(str.isdigit, values)):  # "May 3, 1995" is no list
                pieces += [text[written : entries[0][0].start], listed(values)]
                written = entries[-1][-1].end
        elif not entries:
            del units[0]
    return "".join([*pieces, text[written:end]])
