"""The composed text: a plan's checked statements in plain frames. It needs no model."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rexha_backend.explain.plan import Link, Listing, Note, Plan, Said
from rexha_backend.highlights.highlight import label_of
from rexha_backend.words import capitalised, sentence

MANY, SEVERAL = 10, 4  # with a margin, since a count can be one too high
# Each item has one of these styles, so that a slate is not worded all alike.
_OPENINGS = ("{who} {say} {statement}", "{statement}, {say} {who}", "{statement}, according to {who}")
_ADDITIONS = ("{who} add that {statement}", "{who} also say {statement}")
NUM_STYLES = len(_OPENINGS) * len(_ADDITIONS)
_LINKS = {
    "rated": "as with {title}, which you rated highly, ",
    "bought": "as with {title}, which you bought, ",
    "viewed": "as with {title}, which you looked at, ",
    "praised": "as you found with {title}, ",
    "minded": "since you have minded this before: ",
}


class Wording(NamedTuple):
    text: str
    label: str
    claims: Sequence[Said]


def style_of(item_id: str) -> int:
    return zlib.crc32(item_id.encode()) % NUM_STYLES


def compose(plan: Plan, style: int, max_length: int) -> Wording | None:
    """The fullest text that fits."""
    return next((each for each in _wordings(plan, style) if len(each.text) <= max_length), None)


def _wordings(plan: Plan, style: int) -> Iterator[Wording]:
    if not plan.notes:
        yield from _fact_wordings(plan)
        return
    lead, drawback = plan.notes[0], plan.drawback
    plain_lead, plain_drawback = (
        note and note.model_copy(update={"link": None}) for note in (lead, drawback)
    )
    assert plain_lead
    for first, last in dict.fromkeys([(lead, drawback), (plain_lead, plain_drawback)]):
        for count in range(len(plan.notes), 0, -1):
            notes = (first, *plan.notes[1:count])
            for listings in dict.fromkeys([plan.listings[:1], ()]):
                yield word_plan(
                    plan.model_copy(update={"notes": notes, "drawback": last, "listings": listings}), style
                )
    # Where there is no room for the drawback, it is still among the caveats.
    yield word_plan(Plan(notes=(plain_lead,)), style)
    label = f"\u201c{lead.label}\u201d" if lead.quoted else lead.label
    for text in (sentence(_opening(_OPENINGS[1], lead.reviewers, label)), sentence(label), lead.label):
        yield Wording(text, lead.label, [lead.claim])


def word_plan(plan: Plan, style: int) -> Wording:
    """All of the plan's notes, its listings and its drawback."""
    claims = [claim for note in plan.notes for claim in _claims(note)]
    claims += [listing.claim for listing in plan.listings]
    claims += _claims(plan.drawback) if plan.drawback else []
    return Wording(" ".join(sentences_of(plan, style)), plan.notes[0].label, claims)


def sentences_of(plan: Plan, style: int) -> list[str]:
    sentences = [_lead(plan.notes[0], style)]
    sentences += [
        _addition(note, before, style + at) for at, (before, note) in enumerate(pairwise(plan.notes))
    ]
    if plan.listings:
        sentences.append(_listed(plan.listings))
    if plan.drawback:
        opening = _link_words(plan.drawback.link) or "however, "
        sentences.append(capitalised(opening + complaint_words(plan.drawback, plan.reviews)))
    return sentences


def _claims(note: Note) -> list[Said]:
    return [*(note.link.claims if note.link else ()), note.claim]


def complaint_words(note: Note, reviews: int) -> str:
    if note.quoted:
        return f"one of several such complaints reads: {_quotation(note)}"
    return f"{note.reviewers:,} of {reviews:,} reviewers say {note.statement}."


def _lead(note: Note, style: int) -> str:
    if note.quoted:
        return (
            f"{'One reviewer writes' if note.reviewers == 1 else 'A typical review says'}: {_quotation(note)}"
        )
    frame = _OPENINGS[1 + style % 2 if note.link else style % len(_OPENINGS)]
    return sentence(_link_words(note.link) + _opening(frame, note.reviewers, note.statement))


def _opening(frame: str, reviewers: int, statement: str) -> str:
    who = {1: "one reviewer", 2: "two reviewers"}.get(reviewers, f"{reviewers:,} reviewers")
    return frame.format(who=who, say="says" if reviewers == 1 else "say", statement=statement)


def speaker(note: Note, previous: Note) -> str:
    """Who says a note that follows another."""
    if note.reviewers > 1 and not note.quoted:
        return "many" if note.reviewers >= MANY else "several" if note.reviewers >= SEVERAL else "some"
    if previous.reviewers > 1 and not previous.quoted:
        return "one"
    same_review = previous.claim.evidence[0].id == note.claim.evidence[0].id
    same_author = note.author is not None and note.author == previous.author
    return "the same reviewer" if same_review or same_author else "another"


def _addition(note: Note, previous: Note, style: int) -> str:
    who = speaker(note, previous)
    if note.quoted:
        return capitalised(f"{who} writes: {_quotation(note)}")
    if note.reviewers == 1:
        return sentence(f"{who} adds that {note.statement}")
    return sentence(_ADDITIONS[style % len(_ADDITIONS)].format(who=who, statement=note.statement))


def _quotation(note: Note) -> str:
    quote = note.claim.text
    return f"\u201c{quote}{'.' if quote[-1].isalnum() else ''}\u201d"


def _link_words(link: Link | None) -> str:
    return _LINKS[link.kind].format(title=link.title or "an earlier purchase") if link else ""


def _fact_wordings(plan: Plan) -> Iterator[Wording]:
    choices = [plan.listings[:2], *((listing,) for listing in plan.listings)] if plan.listings else []
    for shared in dict.fromkeys([plan.dossier.shared if plan.dossier else None, None]):
        for listings in choices:
            text = _listed(listings) + (f" {shared.text}" if shared else "")
            claims = [*(listing.claim for listing in listings), *(shared.claims if shared else ())]
            yield Wording(text, label_of(f"{listings[0].relation}: {listings[0].value}"), claims)
    for listing in plan.listings:
        bare = f"{listing.relation}: {listing.value}"
        yield Wording(sentence(bare), label_of(bare), [listing.claim])


def _listed(listings: Sequence[Listing]) -> str:
    return sentence(f"the catalogue lists {' and '.join(f'its {e.relation} as {e.value}' for e in listings)}")
