"""A highlight's id, which follows its opinions and not its wording."""

from collections.abc import Sequence

from rexha_backend.highlights.groups import Group
from rexha_backend.highlights.highlight import Highlight
from rexha_backend.profiles.tree import digest


def name_groups(subject_id: str, groups: Sequence[Group], previous: Sequence[Highlight]) -> list[str]:
    """A group inherits the id of the highlight that it overlaps most, or is named by its oldest opinion."""
    cited = [{(source.review_id, source.quote, source.start) for source in old.sources} for old in previous]
    claims = []
    for at, group in enumerate(groups):
        own = {(voice.review.id, voice.opinion.quote, voice.opinion.start) for voice in group.voices}
        for old, spans in zip(previous, cited, strict=True):
            if old.polarity == group.polarity and 2 * len(own & spans) >= min(len(own), len(spans)):
                claims.append((old.id != _first_name(subject_id, group), -len(own & spans), at, old.id))
    ids: dict[int, str] = {}
    for *_, at, id_ in sorted(claims):
        if at not in ids and id_ not in ids.values():
            ids[at] = id_
    for at, group in enumerate(groups):
        if at not in ids:
            name = _first_name(subject_id, group)
            while name in ids.values():  # a group has split, and the other half kept the id
                name = f"h{digest(name)[:12]}"
            ids[at] = name
    return [ids[at] for at in range(len(groups))]


def _first_name(subject_id: str, group: Group) -> str:
    oldest = group.voices[0]
    return f"h{digest(subject_id, oldest.review.id, oldest.opinion[:4])[:12]}"
