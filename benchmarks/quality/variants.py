"""Explainers that lack one thing that is known of the shopper, to show what it adds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from rexha_backend import Explainer
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.profiles import Profile


def without_graph(pair: Pair) -> Pair:
    return replace(pair, embeddings=None)


def without_words(pair: Pair) -> Pair:
    """As if the shopper had only rated. Retrieval goes too, since their opinions are its query."""
    if not pair.user:
        return pair
    tally = pair.user.tally.model_copy(update={"highlights": ()})
    user = replace(pair.user, text="", tally=tally, mean=None, vectors=pair.user.vectors[:0])
    own = pair.user.key

    def others_only(profile: Profile) -> Profile:
        """A past item's highlight must not rest on the shopper's own sentence either."""
        highlights = tuple(
            each.model_copy(update={"sources": tuple(s for s in each.sources if s.user_key != own)})
            for each in profile.tally.highlights
        )
        return replace(profile, tally=profile.tally.model_copy(update={"highlights": highlights}))

    past = tuple(each._replace(profile=others_only(each.profile)) for each in pair.past)
    return replace(pair, user=user, taste=None, retrieved=[], past=past)


@contextmanager
def lacking(explainer: Explainer, remove: Callable[[Pair], Pair]) -> Iterator[Explainer]:
    catalogue = explainer.context.catalogue
    lookup = catalogue.lookup
    catalogue.lookup = lambda queries: [remove(p) if isinstance(p, Pair) else p for p in lookup(queries)]
    try:
        yield explainer
    finally:
        catalogue.lookup = lookup
