"""A highlight's id, which follows its opinions and not its wording."""

from collections.abc import Iterable, Mapping, Sequence

from rexha_backend.digest import digest
from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight, Source
from rexha_backend.highlights.threads import parent_of
from rexha_backend.highlights.work import Work

MOST_DORMANT = 64
Members = Mapping[str, Sequence[str]]  # by id, a digest of each of its opinions


def members_of(highlights: Iterable[Highlight]) -> dict[str, list[str]]:
    return {
        each.id: [_mark(source, each.polarity) for source in each.sources]
        for each in highlights
        if not each.named
    }


def name_points(each: Work) -> list[str]:
    """An id for each of the item's groups and threads, whose members it notes in the workings.

    A thread that is another wording of a group has that group's id.
    """
    item, chosen = each.item, list(each.groups.values())
    groups = [group for group in chosen if not group.seed]
    parents = {group: parent_of(group, groups) for group in chosen if group.seed}
    named = [*groups, *(thread for thread, parent in parents.items() if not parent)]
    previous, dormant = item.workings.members or members_of(item.previous), item.workings.dormant
    each.workings.members = name_groups(item.id, named, previous, dormant)
    # A block can dissolve a group, and an unblock bring it back. An editor's edits must then find it again.
    present = {_mark(voice.source(), voice.opinion.polarity) for voice in each.voices}
    gone = {id_: marks for id_, marks in {**dormant, **previous}.items() if id_ not in each.workings.members}
    left = {id_: own for id_, marks in gone.items() if (own := [mark for mark in marks if mark in present])}
    each.workings.dormant = dict(list(left.items())[-MOST_DORMANT:])
    ids = dict(zip(named, each.workings.members, strict=True))
    return [ids[parents.get(group) or group] for group in chosen]


def name_groups(
    subject_id: str, groups: Sequence[Group], previous: Members, dormant: Members | None = None
) -> dict[str, list[str]]:
    """An entry for each group, in order.

    A group inherits the id that it shares most opinions with, or else is named after its oldest.
    A `dormant` id, whose group had gone, gives way to one that is in use.
    """
    marks = [[_mark(voice.source(), group.polarity) for voice in group.voices] for group in groups]
    first_names = [
        f"h{digest(subject_id, 'thread' * bool(group.seed) + own[0])[:12]}"
        for group, own in zip(groups, marks, strict=True)
    ]
    claims = [
        (id_ != first_names[at], id_ not in previous, bool(groups[at].seed), -shared, at, id_)
        for at, own in enumerate(map(set, marks))
        for id_, theirs in {**(dormant or {}), **previous}.items()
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
