"""What a quote shows of its sentence. The sentences are model-written."""

import re

import pytest

from rexha_backend import Explainer, writes
from rexha_backend.building import build
from rexha_backend.highlights.highlight import Highlight, Source
from rexha_backend.highlights.multilingual.appeal import Appraiser
from rexha_backend.highlights.multilingual.excerpts import cuts, tidied
from rexha_backend.highlights.multilingual.quotes import HARMLESS
from rexha_backend.planning.translated import is_spare_quote
from rexha_backend.reading.matcher import Matcher
from rexha_backend.reading.opinions import Opinion


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("la sopa muy rica ,y el pan( casero ) también!!!", "La sopa muy rica, y el pan (casero) también."),
        ("¡Qué buen menú por 12,50 €!!", "¡Qué buen menú por 12,50 €!"),
        ("iPhone bien protegido...", "iPhone bien protegido."),
        ("Très bon : à refaire", "Très bon : à refaire."),
        ("¿Quién da más?", "¿Quién da más?"),
    ],
)
def test_tidying_changes_no_word(written, shown):
    assert tidied(written) == shown


def cut(marked: str, language: str = "es") -> dict[str, tuple[str, ...]]:
    """What each cut around the first span drops. Praise is in [], and a complaint in {}."""
    sentence, beside = re.sub(r"[][{}]", "", marked), []
    for span in re.finditer(r"[\[{](.*?)[]}]", marked):
        start, polarity = sentence.index(span[1]), 1 if span[0][0] == "[" else -1
        beside.append(Opinion(sentence, start, start + len(span[1]), polarity, language=language))
    return {each.text: each.dropped for each in cuts(beside[0], beside)}


def test_a_cut_holds_its_span_and_lists_every_clause_that_it_drops():
    assert cut("Fuimos ayer, [el rape, muy fresco] y [buen vino]... volveremos") == {
        "Fuimos ayer, el rape, muy fresco.": ("Y buen vino.", "Volveremos."),
        "Fuimos ayer, el rape, muy fresco y buen vino.": ("Volveremos.",),
        "El rape, muy fresco.": ("Fuimos ayer.", "Y buen vino.", "Volveremos."),
        "El rape, muy fresco y buen vino.": ("Fuimos ayer.", "Volveremos."),
    }


@pytest.mark.parametrize(
    "marked",
    [
        "[El rape muy fresco], {la salsa salada}",
        "[El rape muy fresco], ¿en serio?",
        "[Buen menú] por 12,50 a las 14:30",
        "[Buen rape] (con almejas, los jueves)",
        "Dicen «ven, [el rape es fresco], pruébalo»",
    ],
)
def test_these_are_not_cut(marked):
    assert cut(marked) == {}


def test_a_script_without_spaces_is_not_cut():
    assert cut("[烤鸭皮很脆], 下次再来", "zh") == {}


def test_the_model_tells_what_qualifies_praise_and_what_runs_on(spanish):
    qualifying = [
        "Pero me sentó fatal.",
        "Aunque venía medio crudo.",
        "Si no pides mucho.",
        "O eso nos contaron.",
        "Salvo cuando hay mucha gente.",
        "Mais servi froid.",
        "Aber viel zu teuer.",
    ]
    aside = "Fuimos a cenar el martes."
    sound = ["El lenguado estaba muy fresco.", "Corta el pan sin esfuerzo."]
    unfit = ["El lenguado muy fresco el camarero simpático volveremos.", "La cual llevaba un buen lenguado."]
    appraiser = Appraiser(spanish.settings, Matcher(spanish.settings, "multilingual_matcher"))
    found = appraiser.of([*qualifying, aside, *sound, *unfit])
    assert [text for text in (*qualifying, aside) if found[text].harmless >= HARMLESS] == [aside]
    assert max(found[text].alone for text in unfit) < 0.1 < min(found[text].alone for text in sound)


def test_a_text_quotes_the_clean_clause_and_cites_the_whole_sentence(spanish):
    reviews = {
        "clean": "el pulpo a la brasa estaba buenísimo , el camarero muy simpatico y rapido , volveremos!!!",
        "limited": "El pulpo a la brasa está buenísimo, pero solo lo hacen los sabados.",
    }
    writes.put(spanish, [{"item_id": id_, "text": text, "rating": 5} for id_, text in reviews.items()])
    build(spanish)
    with Explainer(spanish) as explainer:
        clean, limited = (explainer.explain("", id_) for id_ in reviews)
    assert clean.text == "Un cliente escribe: «El pulpo a la brasa estaba buenísimo»."
    assert [each.quote for each in clean.evidence] == [reviews["clean"]]
    assert "pulpo" not in limited.text or "pero solo" in limited.text


def quote(text: str, merit: float, risk: float = 0.0) -> Highlight:
    sources = tuple(Source(str(key), "bar", key, 5, None, text, 0, len(text)) for key in range(2))
    fields = {"id": "", "label": "", "statement": text, "polarity": 1, "quoted": True, "language": "es"}
    return Highlight.model_validate(fields | {"merit": merit, "risk": risk, "sources": sources})


def test_a_plain_second_quote_follows_only_a_plain_lead_and_only_if_it_is_sound():
    good, plain = quote("Croquetas cremosas.", 5), quote("Local amplio.", 0)
    assert not is_spare_quote(quote("Raciones generosas.", 0), plain)
    assert is_spare_quote(quote("Raciones generosas.", 0), good)
    assert is_spare_quote(quote("Raciones generosa.", 0, risk=0.5), plain)
    assert not is_spare_quote(quote("Buen rape.", 5), good)
    assert is_spare_quote(quote("Buen rape y buenas croquetas.", 5), good)


@pytest.mark.parametrize(
    "marked", ["[El pulpo, muy rico] si [te gusta el picante]", "[El pulpo, muy rico] :("]
)
def test_no_cut_drops_a_condition_or_a_face(marked):
    assert cut(marked) == {}
