"""What other languages and topics ask of each part, without a build. The texts are model-written."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from rexha_backend.desk.log import sentences_of
from rexha_backend.highlights.gate import Submission, judge
from rexha_backend.highlights.highlight import MAX_LABEL
from rexha_backend.highlights.lexicon import measure_lexicon
from rexha_backend.highlights.writer import Worded
from rexha_backend.languages import LANGUAGES
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.languages import in_language
from rexha_backend.methods.base import Method
from rexha_backend.methods.rexha.notes import plan_to_word
from rexha_backend.planning.facts import FactPlanner
from rexha_backend.planning.plan import Plan
from rexha_backend.plugins import Policy, load_policy
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.reading.opinions import UNREAD, Opinion
from rexha_backend.reading.reader import Reader
from rexha_backend.types import Evidence
from rexha_backend.wording.translated import translated_explanation
from tests.highlights.scripted import WordChecker
from tests.planning.made import GRIP, LEAKS, QUIET, bought, fan, highlight, kettle, pair, plan_of, shopper

GERMAN = "Die Pfanne ist für alle Herde geeignet, ausgenommen z. B. Induktion bzw. Gas."
JAPANESE = (
    "脚を折りたためる竹製のトレーで、ベッドの上での朝食や読書、ちょっとした作業にも便利にお使いいただけます。"
)


def told_of(workspace, language, description="", facts=()):
    item = replace(kettle(), description=description)
    asked = in_language(replace(pair(item, language=language), facts=list(facts)))
    return translated_explanation(FactPlanner(asked, Policy({}), workspace.store).complete(Plan.of(asked)))


def test_a_list_never_loses_the_entries_that_look_foreign(workspace):
    listed = [Fact(f"fact-{each}", "ingredientes", each) for each in ("leche", "azúcar", "gluten")]
    assert told_of(workspace, "es", facts=listed[:2]).text == "Ingredientes: leche, azúcar."
    assert not told_of(workspace, "es", facts=listed).text


@pytest.mark.parametrize(("language", "description"), [("de", GERMAN), ("ja", JAPANESE)])
def test_a_description_is_told_as_a_whole_sentence(workspace, language, description):
    told = told_of(workspace, language, description)
    assert told.text == description
    assert told.label.startswith(description[:20]) and len(told.label) <= MAX_LABEL


def test_an_editor_can_name_a_quote_as_it_was_split():
    assert GERMAN in sentences_of(SimpleNamespace(title="", text=GERMAN))


@pytest.mark.parametrize("blocked", ["ゴミ", "ｺﾞﾐ"])
@pytest.mark.parametrize("quote", ["これはゴミです。", "これはｺﾞﾐです。"])
def test_a_word_is_blocked_in_either_width(workspace, blocked, quote):
    update_blocks(workspace.store, {"word": [blocked]}, {})
    assert not load_policy(workspace).admits(Evidence(kind="review", id="r", item_id="mug", quote=quote))


def test_a_statement_goes_with_the_last_supporter_that_was_checked():
    first, second, third = (stated := highlight(QUIET, 3)).sources
    near = third._replace(language="es", sure=False, typical=False)
    joined = stated.model_copy(update={"sources": (first, second, near)})
    assert joined.admitted(lambda each: each.id != first.review_id, "review").reviewers == 2
    assert joined.admitted(lambda each: each.id == near.review_id, "review") is None


@pytest.mark.parametrize("language", ["en", "es"])
def test_only_an_english_complaint_is_found_to_be_the_same(language):
    [taste] = (user := shopper(LEAKS)).tally.highlights
    taste = taste.model_copy(update={"sources": (taste.sources[0]._replace(language=language),)})
    user = replace(user, tally=user.tally.model_copy(update={"highlights": (taste,)}))
    item = kettle(highlight(GRIP, 30), highlight(LEAKS, 5))
    [caveat] = plan_of(pair(item, user, [bought(fan(), wordless=False)])).caveats
    assert bool(caveat.link) == (language == "en")


@pytest.mark.parametrize(("authors", "known"), [((7, 7, 7), False), ((7, 7, 8), True), ((None,) * 3, True)])
def test_one_author_cannot_fill_the_lexicon(authors, known):
    reading = UNREAD._replace(opinions=(Opinion("Muy crujiente.", 0, 13, 1, language="es"),))
    assert bool(measure_lexicon((item, author, reading) for item, author in enumerate(authors))) == known


def test_a_topic_cannot_carry_a_health_claim(workspace):
    statement, settings = "the cream feels soft", workspace.settings
    submissions = [
        Submission(Worded(statement, "Soft cream", topic), 1, ["The cream feels soft."], (1,))
        for topic in ("eczema relief", "Softness", "")
    ]
    judged = judge(submissions, Reader(settings), WordChecker(settings), is_strong=True)
    assert [(each.passed, each.topic) for each in judged] == [(True, ""), (True, "softness"), (True, "")]


def danger(language, authors=2):
    made = highlight(LEAKS, authors, safety=True, quoted=True, language=language)
    return made.model_copy(update={"sources": tuple(s._replace(language=language) for s in made.sources)})


def warned(workspace, language, *highlights, description=""):
    asked = in_language(pair(replace(kettle(*highlights), description=description), language=language))
    policy = load_policy(workspace)
    plan = FactPlanner(asked, policy, workspace.store).complete(plan_of(asked, policy))
    return plan, Method(workspace.settings).compose(plan)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_danger_crosses_languages_without_its_words(workspace, language):
    foreign = danger("fr" if language == "es" else "es")
    plan, told = warned(workspace, language, highlight(GRIP, 30, language=language), foreign)
    [caveat] = told.caveats
    assert GRIP in told.text.lower() and told.text.endswith(caveat.text) and caveat.reviews == 2
    assert LEAKS not in f"{told.text} {caveat.aspect} {told.claims}".lower()
    assert tuple(told.evidence[at] for at in caveat.evidence) == foreign.cited()
    assert plan_to_word(plan) is None


@pytest.mark.parametrize(
    ("language", "description", "warning"),
    [
        ("en", "The kettle is made of steel.", "Two reviewers report a safety problem, in another language."),
        ("de", GERMAN, "2 Kunden melden in einer anderen Sprache ein Sicherheitsproblem."),
    ],
)
def test_a_foreign_danger_follows_a_description_too(workspace, language, description, warning):
    _, told = warned(workspace, language, danger("es"), description=description)
    assert told.text == f"{description} {warning}"


def test_a_foreign_danger_needs_two_unblocked_authors_and_no_native_one(workspace):
    praise, foreign = highlight(GRIP, 30), danger("es", 3)
    assert not warned(workspace, "en", praise, foreign, danger("en"))[0].has_foreign_danger
    for source, left in zip(foreign.sources, ([2], []), strict=False):
        update_blocks(workspace.store, {"review": [source.review_id]}, {})
        assert [each.reviews for each in warned(workspace, "en", praise, foreign)[1].caveats] == left
