"""Which quotes are preferred. The sentences are model-written."""

import pytest

from rexha_backend import Explainer, writes
from rexha_backend.adapters import shipped
from rexha_backend.building import build
from rexha_backend.highlights.lexicon import everyday, measure_lexicon
from rexha_backend.languages.spelling import Spelling
from rexha_backend.reading.opinions import Opinion, Reading


@pytest.mark.parametrize(
    ("language", "sound", "slip"),
    [
        ("es", "El menú es muy rápido", "menu"),
        ("es", "Una terraza acogedora", "acojedora"),
        ("es", "Un servicio excelente", "servcio"),
        ("es", "Un postre casero", "postrre"),
        ("fr", "L'eau est de bonne qualité", "qualite"),
        ("de", "Die Stühle sind gemütlich", "gemutlich"),
        ("pt", "O arroz é ótimo", "otimo"),
        ("it", "Torno perché l'acqua è ottima", "perche"),
        ("nl", "Het eten is heerlijk", "heerlijc"),
    ],
)
def test_the_dictionaries_find_a_slip(language, sound, slip):
    assert Spelling([], language).slips(f"{sound}, {slip}.") == [slip]


def test_other_authors_decide_what_a_dictionary_cannot():
    spelling = Spelling([*enumerate(["Más gyozas y más pan"] * 6), (6, "Pan i mas uramakis")], "es")
    assert spelling.slips("Pan i mas uramakis y gyozas") == ["i", "mas"]
    assert spelling.unknown("Pan i mas uramakis y gyozas") == ["uramakis"]
    assert Spelling([], "ja").slips("お湯がとても早く沸きます。") == []


def test_a_term_that_many_items_have_is_everyday():
    quotes = ["Buen sushi"] * 3 + ["Buen local"] * 13
    readings = [Reading("", (Opinion(each, 0, 10, 1, language="es"),), b"", False) for each in quotes]
    lexicon = measure_lexicon((key, key, each) for key, each in enumerate(readings))
    assert lexicon[everyday("es")] == ["buen", "local"]


def test_a_text_takes_the_well_spelt_quote_and_no_flawed_second(spanish):
    sound = "El salmón ahumado está buenísimo."
    flawed = [
        "El salmon ahumado está buenisimo.",
        *(f"La terraza es {how} comoda." for how in ("muy", "tan")),
    ]
    rows = [{"item_id": "bar", "user_id": text, "text": text, "rating": 5} for text in (*flawed, sound)]
    writes.put(spanish, rows)
    build(spanish)
    with Explainer(spanish) as explainer:
        assert explainer.explain("", "bar").text == f"Un cliente escribe: «{sound.rstrip('.')}»."


def test_appeal_was_fitted_over_the_shipped_matcher():
    assert shipped("appeal").metadata["over"] == shipped("multilingual_matcher").digest


# By item: praise, complaints, and the quote that must lead.
CHOICES = {
    "generic": (
        [
            "Servicio muy atento y profesional y una comida que es un auténtico lujo.",
            "Buñuelos deliciosos.",
            "Los buñuelos muy buenos.",
        ],
        [],
        "uñuelos",
    ),
    "leaning": (
        [
            "Y las albóndigas con sepia están buenísimas.",
            "Luego unas albóndigas con sepia muy ricas.",
            "Las albóndigas están muy ricas.",
        ],
        [],
        "Las albóndigas están muy ricas",
    ),
    "disputed": (
        [
            "Excelente el arroz con bogavante, y el servicio es muy rápido.",
            "El arroz con bogavante, muy bueno, y sirven muy rápido.",
            "Muy bueno el arroz con bogavante, y el servicio rapidísimo.",
            "La tarta de limón está muy rica.",
        ],
        [
            f"{what} {how}."
            for what in ("El servicio es", "Un servicio")
            for how in ("muy lento", "demasiado lento", "lento")
        ],
        "arroz con bogavante",
    ),
}


def test_a_text_leads_with_particular_undisputed_praise_that_stands_alone(spanish):
    rows = [
        {"item_id": item, "user_id": f"{item}{rating}{at}", "text": text, "rating": rating}
        for item, (praise, complaints, _) in CHOICES.items()
        for rating, texts in ((5, praise), (3, complaints))
        for at, text in enumerate(texts)
    ]
    writes.put(spanish, rows)
    build(spanish)
    with Explainer(spanish) as explainer:
        leads = {item: explainer.explain("", item).claims[0].text for item in CHOICES}
    assert {item: lead for item, lead in leads.items() if CHOICES[item][2] not in lead} == {}
    assert "rápid" not in leads["disputed"] and "rapid" not in leads["disputed"]
