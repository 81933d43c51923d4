from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

import rexha_backend
from rexha_backend.adapters import shipped
from rexha_backend.languages import ENGLISH, LANGUAGES
from rexha_backend.languages.messages import LOCALES, Messages
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedHighlight
from rexha_backend.types import Evidence, Query
from rexha_backend.wording.translated import translated_explanation

USED = {
    message
    for _, _, message, *_ in extract_from_dir(
        Path(rexha_backend.__file__).parent, [("*/translated.py", "python")]
    )
}


@pytest.mark.parametrize("language", sorted(set(LANGUAGES) - {ENGLISH}))
def test_a_catalogue_has_every_frame_with_its_fields_and_plurals(language):
    with (LOCALES / f"{language}.po").open("rb") as file:
        catalogue = read_po(file, abort_invalid=True)
    messages = [each for each in catalogue if each.id]
    assert {each.id for each in messages} == USED and "Model-translated" in catalogue.header_comment
    assert all(all(each.string) if each.pluralizable else each.string for each in messages)
    assert list(catalogue.check()) == []


def test_plurals_and_numbers_follow_the_language():
    forms = (
        "Mean rating: {mean} out of {best}, from {count} rating.",
        "Mean rating: {mean} out of {best}, from {count} ratings.",
    )

    def rated(language, count):
        return Messages(language).ngettext(*forms, count, mean=2, best=5)

    assert [rated("fr", 1), rated("fr", 2)] == [
        "Note moyenne\u00a0: 2 sur 5, pour 1 note.",
        "Note moyenne\u00a0: 2 sur 5, pour 2 notes.",
    ]
    assert rated("de", 1200) == "Im Schnitt 2 von 5 bei 1.200 Bewertungen."
    assert rated("ja", 3) == "平均評価は5点中2点（3件の評価）。"  # noqa: RUF001


@pytest.mark.parametrize(
    ("reviewers", "doubtful", "opening"),
    [
        (1, 0, "Un cliente escribe"),
        (9, 7, "Algunos clientes"),
        (4, 0, "Varios clientes"),
        (12, 2, "Al menos 7 clientes"),
    ],
)
def test_a_count_leaves_a_margin(reviewers, doubtful, opening):
    cited = Evidence(kind="review", id="r1", item_id="mug", quote="Pesa poco.")
    claim = PlannedClaim(about="item", text="Pesa poco.", evidence=(cited,))
    fields = {"label": "Ligera", "statement": "pesa poco", "polarity": 1, "quoted": False, "claim": claim}
    highlight = PlannedHighlight(reviewers=reviewers, doubtful=doubtful, **fields)
    plan = Plan(query=Query(item_id="mug"), model_version="v", language="es", highlights=(highlight,))
    text = translated_explanation(plan).text
    assert text.startswith(opening) and text.endswith(": pesa poco.")


def test_a_quote_speaks_only_for_its_author():
    cited = Evidence(kind="review", id="r1", item_id="mug", quote="Pesa poco y es azul.")
    claim = PlannedClaim(about="item", text=cited.quote, evidence=(cited,))
    quote = PlannedHighlight(
        label="Ligera", statement="Pesa poco", polarity=1, quoted=True, reviewers=12, claim=claim
    )
    plan = Plan(query=Query(item_id="mug"), model_version="v", language="es", highlights=(quote,))
    assert translated_explanation(plan).text == "Un cliente escribe: «Pesa poco y es azul»."


def test_the_multilingual_matcher_copies_the_shipped_one():
    assert shipped("multilingual_matcher").metadata["teacher"] == shipped("matcher").digest
