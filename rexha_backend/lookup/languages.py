"""Leaves of an item only what is in one language, so that no text can mix two."""

from dataclasses import replace

from rexha_backend.highlights.highlight import summary
from rexha_backend.languages import ENGLISH
from rexha_backend.languages.detection import language_of
from rexha_backend.lookup.pair import Pair
from rexha_backend.lookup.profiles import Profile
from rexha_backend.reading.sentences import split


def in_language(pair: Pair) -> Pair:
    language, item = pair.language, profile_in(pair.item, pair.language)
    if item is not pair.item:
        dangers = (each for each in pair.item.tally.highlights if each.safety and each.language != language)
        pair = replace(pair, item=item, foreign_dangers=tuple(dangers))
    if language == pair.main_language == ENGLISH:  # then so are the shop's own words
        return pair
    # A relation goes whole, or what is left of a list of ingredients would pass for all of it.
    foreign = {
        fact.relation_words
        for fact in pair.facts
        if language_of(f"{fact.relation_words}: {fact.value}") != language
    }
    facts = [fact for fact in pair.facts if fact.relation_words not in foreign]
    described = [each for each in split(item.description, language) if language_of(each) == language]
    return replace(pair, item=replace(item, description="\n".join(described)), facts=facts)


def profile_in(item: Profile, language: str) -> Profile:
    rows = [at for at, each in enumerate(item.tally.highlights) if each.language == language]
    if len(rows) == len(item.tally.highlights):
        return item
    highlights = tuple(item.tally.highlights[at] for at in rows)
    return replace(
        item,
        text=item.text if item.is_supplied else summary(list(filter(item.may_show, highlights))),
        tally=item.tally.model_copy(update={"highlights": highlights}),
        vectors=item.vectors[rows] if len(item.vectors) else item.vectors,
    )
