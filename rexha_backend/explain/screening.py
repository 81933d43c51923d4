"""What a model may read of a pair when nothing will check its text."""

from dataclasses import replace

from rexha_backend.highlights.highlight import summary
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.profiles import Profile
from rexha_backend.lookup.retrieve import Retrieved
from rexha_backend.plugins import Policy
from rexha_backend.reading.sentences import split
from rexha_backend.types import Evidence, EvidenceKind


def screened(pair: Pair, policy: Policy) -> Pair:
    """Without what is blocked. The paper's prompt holds profiles and opinions that no plan has admitted."""
    if not policy.revision():
        return pair
    return replace(
        pair,
        user=pair.user and _profile(pair.user, policy, "history"),
        item=_profile(pair.item, policy, "review"),
        retrieved=[opinion for opinion in pair.retrieved if _is_admitted(opinion, policy)],
    )


def _profile(profile: Profile, policy: Policy, kind: EvidenceKind) -> Profile:
    """A tree's root does not say what it rests on, so the highlights take its place."""
    if profile.is_supplied:
        return profile
    admitted = filter(None, policy.screen(profile.tally.highlights, kind))
    shown = [each for each in admitted if kind == "history" or profile.may_show(each)]
    return replace(profile, text=summary(shown))


def _is_admitted(opinion: Retrieved, policy: Policy) -> bool:
    return all(
        policy.admits(Evidence(kind="review", id=opinion.review_id, item_id="", quote=quote))
        for quote in split(opinion.text)
    )
