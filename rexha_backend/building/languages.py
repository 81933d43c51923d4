"""Choosing the reader and the main language from the reviews, and opening what reads in those languages."""

from collections import Counter
from typing import NamedTuple

from rexha_backend.adapters import shipped
from rexha_backend.highlights.checker import Checker
from rexha_backend.highlights.commonness import forget_commonness
from rexha_backend.highlights.items import ItemHighlighter
from rexha_backend.highlights.multilingual.appeal import Appraiser
from rexha_backend.highlights.multilingual.highlighter import MultilingualHighlighter
from rexha_backend.highlights.writer import Writer
from rexha_backend.languages import ENGLISH, LANGUAGES, NAMES
from rexha_backend.languages.detection import language_of, probabilities
from rexha_backend.reading.multilingual import MultilingualReader
from rexha_backend.reading.reader import Reader
from rexha_backend.settings import Settings
from rexha_backend.store.languages import (
    Languages,
    have_texts_doubled,
    load_languages,
    put_languages,
    sample_texts,
)
from rexha_backend.workspace import Workspace

SAMPLE = 400  # reviews
CLEAR = 0.7  # the detector's probability, from which a review counts for a language
NEEDED = 0.05  # the share of reviews in our other languages from which the multilingual reader is chosen


class Choice(NamedTuple):
    languages: Languages
    notes: list[str]


def choose_languages(workspace: Workspace, save: bool = True) -> Choice:
    """A multilingual workspace stays so. An English one is looked at again when its reviews have doubled."""
    settings, notes = workspace.settings, []
    is_asked = settings.reader == "multilingual" or settings.main_language not in (None, ENGLISH)
    is_asked |= settings.has_strong_writer and any(each != ENGLISH for each in settings.languages)
    with workspace.store.read() as conn:
        before = languages = load_languages(conn)
        is_open = settings.reader != "english" and not before.multilingual
        looks = is_open and (is_asked or have_texts_doubled(conn))
        shares = _shares(sample_texts(conn, SAMPLE)) if looks else {}
    ours: dict[str, float] = {code: share for code, share in shares.items() if code in LANGUAGES}
    if settings.reader == "english":
        languages = Languages()
    elif is_open and (is_asked or sum(ours.values()) - ours.get(ENGLISH, 0) >= NEEDED):
        languages = Languages(multilingual=True, main=settings.main_language or next(iter(ours), ENGLISH))
        notes.append(_announcement(ours, languages.main))
    elif settings.main_language:
        languages = before._replace(main=settings.main_language)
    if unread := [code for code in shares if code not in ours and shares[code] >= NEEDED]:
        listed = ", ".join(f"`{code}` ({shares[code]:.0%})" for code in unread)
        notes.append(f"Rexha does not read these languages, so only their reviews' ratings count: {listed}.")
    if save and (looks or languages != before):
        with workspace.store.write() as conn:
            put_languages(conn, languages)
            if languages.multilingual != before.multilingual:
                forget_commonness(conn)
    return Choice(languages, notes)


def _shares(texts: list[str]) -> dict[str, float]:
    """The commonest first."""
    counts = Counter(language_of(text) for text in texts if max(probabilities(text).values()) >= CLEAR)
    return {code: count / counts.total() for code, count in counts.most_common()}


def _announcement(shares: dict[str, float], main: str) -> str:
    found = ", ".join(f"{share:.0%} {NAMES[code]}" for code, share in shares.items() if share >= 0.01)
    reason = f": the reviews are about {found}" if found else ""
    return (
        f"Chose the multilingual reader{reason}. Texts are in {NAMES[main]} unless a request names another."
    )


def fitting_encoder(settings: Settings, languages: Languages) -> str:
    """The default knows only English, so it gives way where the main language is another."""
    keeps = languages.main == ENGLISH or "encoder" in settings.model_fields_set
    return settings.encoder if keeps else shipped("multilingual_reader").base


def open_models(
    settings: Settings, languages: Languages, checker: Checker, writer: Writer | None
) -> tuple[Reader, ItemHighlighter | MultilingualHighlighter]:
    if not languages.multilingual:
        english = Reader(settings)
        return english, ItemHighlighter(english, checker, writer)
    reader, written = MultilingualReader(settings), sorted({languages.main, *settings.languages})
    appraiser = Appraiser(settings, reader.others.matcher)
    return reader, MultilingualHighlighter(reader, appraiser, checker, writer, languages.main, written)
