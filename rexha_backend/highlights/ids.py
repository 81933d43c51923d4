"""A highlight's id, which follows its opinions and not its wording."""

from collections.abc import Iterable, Mapping, Sequence

from rexha_backend.digest import digest
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight, Source

Members = Mapping[str, Sequence[str]]  # by id, a digest of each of its opinions


def members_of(highlights: Iterable[Highlight]) -> dict[str, list[str]]:
    return {each.id: [_mark(source, each.polarity) for source in each.sources] for each in highlights}


def name_groups(subject_id: str, groups: Sequence[Group], previous: Members) -> dict[str, list[str]]:
    """An entry for each group, in order.

    A group inherits the id that it shares most opinions with, or else is named after its oldest.
    """
    marks = [[_mark(voice.source(), group.polarity) for voice in group.voices] for group in groups]
    first_names = [f"h{digest(subject_id, own[0])[:12]}" for own in marks]
    claims = [
        (id_ != first_names[at], -shared, at, id_)
        for at, own in enumerate(map(set, marks))
        for id_, theirs in previous.items()
        if 2 * (shared := len(own.intersection(theirs))) >= min(len(own), len(theirs))
    ]
    ids: dict[int, str] = {}
    for *_, at, id_ in sorted(claims):
        if at not in ids and id_ not in ids.values():
            ids[at] = id_
    for at, name in enumerate(first_names):
        while at not in ids and name in ids.values():  # a group has split, and the other half kept the id
            name = f"h{digest(name)[:12]}"
        ids.setdefault(at, name)
    return {ids[at]: own for at, own in enumerate(marks)}


def _mark(source: Source, polarity: int) -> str:
    return digest(source.review_id, source.quote, source.start, polarity)[:12]
