"""The rules by which opinions become highlights. The opinions are given, and the models scripted."""

from collections.abc import Sequence
from unittest.mock import ANY

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rexha_backend.highlights.choice import ENOUGH_TO_AGREE
from rexha_backend.highlights.commonness import UNMEASURED, Commonness
from rexha_backend.highlights.highlight import WELL_REVIEWED, Tally, summary
from rexha_backend.highlights.items import Item, ItemHighlighter
from rexha_backend.highlights.shoppers import shopper_tally
from rexha_backend.highlights.vocabulary import usual_words
from rexha_backend.highlights.voices import WORDLESS, ReadReview, voices_of
from rexha_backend.highlights.workings import Workings
from rexha_backend.highlights.writer import Worded
from rexha_backend.reading.opinions import Opinion, Reading
from rexha_backend.settings import load_settings
from rexha_backend.words import stems
from tests.highlights.scripted import ScriptedWriter, WordChecker, WordCritic, restated
from tests.highlights.shop import BOILS, FIRE, GLAZE, HANDLE, LID

NUT_FREE = "The biscuits are completely nut free."
COLD, HOT = "The handle stays cool.", "The handle does not stay cool."
GREAT = "It is a really great product."
KINDS = {
    LID: {"polarity": -1},
    HOT: {"polarity": -1},
    FIRE: {"polarity": -1, "safety": True},
    NUT_FREE: {"health": True},
    GREAT: {"generic": True},
}
OWN = -1  # an author who writes nothing else


class Listing:
    """One item, which keeps what the store would keep between two builds."""

    def __init__(self, reader) -> None:
        self._reader, self._added = reader, 0
        self.reviews: list[ReadReview] = []
        self.tally, self.workings = Tally(), Workings()

    def add(
        self, sentence: str, count: int = 1, user: int | None = OWN, digest: str = "", **flags
    ) -> "Listing":
        kind = {"polarity": 1} | KINDS.get(sentence, {}) | flags
        opinions = (Opinion(sentence, 0, len(sentence) - 1, **kind),) if sentence else ()
        vectors = self._reader.matcher.of_spans([each[:3] for each in opinions]).astype(np.float16)
        reading = Reading(sentence, opinions, vectors.tobytes(), False)
        for key in range(self._added, self._added + count):
            author = 1000 + key if user == OWN else user
            self.reviews.append(
                ReadReview(key, f"r{key}", "i", author, 4.0, key, digest or str(key), reading)
            )
        self._added += count
        return self

    def padded(self, total: int = WELL_REVIEWED) -> "Listing":
        return self.add("", total - len(self.reviews))

    def build(self, writer=None, catalogue: Sequence[str] = (), title="", write=True, common=UNMEASURED):
        """Each highlight's text, with its count."""
        highlighter = ItemHighlighter(self._reader, WordChecker(load_settings()), writer)
        item = Item("i", title, catalogue, self.reviews, self.workings, self.tally.highlights)
        ((self.tally, self.workings),) = highlighter.tallies([item], common, write)
        return {each.text: each.reviewers for each in self.tally.highlights}

    def ids(self) -> dict[str, str]:
        return {each.sources[0].quote: each.id for each in self.tally.highlights}


@pytest.fixture
def item(reader) -> Listing:
    return Listing(reader)


@pytest.fixture(params=["quotes", "statements"])
def writer(request) -> ScriptedWriter | None:
    return ScriptedWriter() if request.param == "statements" else None


def test_highlights_are_ranked_by_agreement_without_generic_praise(item, writer):
    found = item.add(BOILS, 2).add(GREAT, 9).add(HANDLE, 5).add(LID, 3).build(writer)
    assert list(found.items()) == [(HANDLE, 5), (LID, 3), (BOILS, 2)]
    assert {each.quoted for each in item.tally.highlights} == {writer is None}
    text = summary(item.tally.highlights).lower()
    assert text.index("handle") < text.index("boils") < text.index("lid")


def test_what_is_said_of_every_item_ranks_lower(item, reader):
    common = Commonness(reader.matcher.of_texts([HANDLE]), np.array([0.3]))
    assert list(item.add(HANDLE, 4).add(BOILS, 3).build(common=common)) == [BOILS, HANDLE]


def test_praise_that_most_dispute_is_dropped(item, writer):
    assert item.add(COLD, 2).add(HOT, 5).build(writer) == {HOT: 5}


def test_a_count_is_of_those_who_support_the_statement_and_not_of_its_group(item):
    item.add(HANDLE, 3).add("The handle is comfortable to grip.", 2)
    assert item.build(ScriptedWriter(lambda _: restated(HANDLE))) == {HANDLE: 3}


def test_a_faint_opinion_adds_to_a_count_but_is_never_cited_and_starts_nothing(item):
    item.add(HANDLE, 3, faint=True).add(HANDLE, 1).add(BOILS, 4, faint=True)
    assert item.build(ScriptedWriter()) == {HANDLE: 4}
    assert [each.id for each in item.tally.highlights[0].cited()] == ["r3"]


def test_gush_about_a_part_joins_its_group(item, reader):
    item.add(HANDLE, 2).add("The handle feels amazing.", generic=True).add(GREAT, 3)
    highlighter = ItemHighlighter(reader, WordChecker(load_settings()), ScriptedWriter())
    (commission,) = highlighter.commissions([Item("i", "", (), item.reviews, Workings(), ())], UNMEASURED)
    assert [len(each) for each in commission.groups] == [3]


@pytest.mark.parametrize(("topic", "kept"), [("Cool touch", "cool touch"), ("see x.com", ""), ("a" * 40, "")])
def test_a_topic_is_a_few_plain_words(item, topic, kept):
    item.add(HANDLE, 2).build(ScriptedWriter(lambda quote: restated(quote)._replace(topic=topic)))
    assert item.tally.highlights[0].topic == kept


def test_a_statement_that_the_critic_finds_odd_ranks_below_one_with_fewer_authors(item):
    odd = "The handle is youthful."
    assert next(iter(item.add(odd, 4).add(BOILS, 3).build(ScriptedWriter()))) == BOILS


def test_a_bestsellers_main_point_is_no_broader_than_a_small_items(reader):
    few, many = (Listing(reader).add(HANDLE, count) for count in (6, 200))
    assert [each.build(ScriptedWriter()) for each in (few, many)] == [{HANDLE: ANY}] * 2
    small, large = (each.tally.highlights[0] for each in (few, many))
    assert (small.broad, small.risk) == (large.broad, large.risk)
    assert large.merit == pytest.approx(small.merit, abs=0.05)


def test_a_topic_that_the_critic_finds_odd_is_marked(item):
    item.add(HANDLE, 2).build(ScriptedWriter(lambda quote: restated(quote)._replace(topic="youthful grip")))
    assert item.tally.highlights[0].odd_topic


def test_the_critic_reads_a_line_once(item, monkeypatch):
    before = item.add(HANDLE, 3).build(ScriptedWriter())
    monkeypatch.setattr(WordCritic, "criticise", lambda *_: {})
    assert item.build(ScriptedWriter()) == before


@pytest.mark.parametrize(
    ("topic", "label"),
    [("handle", "Praised for its handle"), ("youthful", "The handle stays cool and comfortable\u2026")],
)
def test_a_long_statement_without_a_usable_label_is_labelled_by_a_sound_topic(item, topic, label):
    said = "The handle stays cool and comfortable through a whole boil."
    item.add(said, 2).build(ScriptedWriter(lambda quote: restated(quote)._replace(label="", topic=topic)))
    assert item.tally.highlights[0].label == label


def test_a_few_misread_opinions_do_not_turn_praise_into_a_complaint(item):
    item.add(BOILS, 5).add(BOILS, 2, polarity=-1).build(ScriptedWriter())
    assert [(each.text, each.polarity) for each in item.tally.highlights] == [(BOILS, 1)]


def test_an_author_and_a_copied_text_each_count_once(item, writer):
    item.add(HANDLE, 3, user=7).add(BOILS, 3, digest="copied")
    assert item.build(writer) == {HANDLE: 1, BOILS: 1}


@pytest.mark.parametrize(("total", "shown"), [(WELL_REVIEWED - 1, True), (WELL_REVIEWED, False)])
def test_one_author_cannot_speak_for_a_well_reviewed_item(item, total, shown):
    found = item.add(HANDLE, 2).add(BOILS, 3, user=7).padded(total).build(ScriptedWriter())
    assert found == {HANDLE: 2} | ({BOILS: 1} if shown else {})


@pytest.mark.parametrize("total", [ENOUGH_TO_AGREE - 1, ENOUGH_TO_AGREE])
def test_one_authors_point_follows_those_that_several_make_and_is_soon_not_quoted(item, writer, total):
    found = item.add(BOILS).add(HANDLE, 4).add(LID, 4).padded(total).build(writer)
    assert [found.pop(each) for each in list(found)[:2]] == [4, 4]
    assert found == ({BOILS: 1} if writer or total < ENOUGH_TO_AGREE else {})


@pytest.mark.parametrize(("total", "shown"), [(WELL_REVIEWED - 1, True), (WELL_REVIEWED, False)])
def test_one_authors_quote_stands_only_on_a_small_item_with_nothing_else(item, total, shown):
    assert item.add(BOILS).padded(total).build() == ({BOILS: 1} if shown else {})
    assert item.add(HANDLE, 2).build() == {HANDLE: 2}


def test_empty_praise_is_dropped_however_many_give_it(item, writer):
    found = item.add("The quality is really great.", 9).add(HANDLE, 2).add(BOILS, 2).build(writer)
    assert found == {HANDLE: 2, BOILS: 2}


def test_a_statement_that_stutters_is_rejected(item):
    item.add(HANDLE, 2).build(ScriptedWriter(lambda _: restated(HANDLE.replace("handle", "handle handle"))))
    assert [each.quoted for each in item.tally.highlights] == [True]


@pytest.mark.parametrize(
    ("authors", "shown"), [([None, None], False), ([None, None, None], True), ([None, 7], True)]
)
def test_anonymous_texts_need_to_be_three(item, writer, authors, shown):
    for author in authors:
        item.add(HANDLE, user=author)
    assert item.padded().build(writer) == ({HANDLE: len(authors)} if shown else {})


def test_a_quote_is_chosen_for_being_typical_and_not_for_being_new(item, writer):
    item.add(HANDLE, 3).padded().add("The handle stays cool and comfortable like a dead slug.")
    assert list(item.build(writer)) == [HANDLE]
    assert "slug" not in str(item.tally.highlights[0].cited())


@pytest.mark.parametrize(
    ("catalogue", "shown"),
    [
        ({}, False),
        ({"title": "Oat biscuits", "catalogue": ["contains: almonds"]}, False),
        ({"title": "Completely nut free biscuits"}, True),
        ({"catalogue": ["Baked in Leeds.", "Our biscuits are completely free of nuts."]}, True),
    ],
)
def test_a_health_claim_needs_the_catalogue(item, writer, catalogue, shown):
    assert item.add(NUT_FREE, 4).build(writer, **catalogue) == ({NUT_FREE: 4} if shown else {})


@pytest.mark.parametrize(
    ("authors", "shown"), [([1], False), ([1, 1], False), ([None] * 2, False), ([1, 2], True)]
)
def test_the_shop_sees_a_safety_complaint_at_once_and_shoppers_from_two_authors(item, writer, authors, shown):
    for author in authors:
        item.add(FIRE, user=author)
    assert (FIRE in item.build(writer)) == shown
    assert [report.quote for report in item.tally.safety_reports] == [FIRE] * len(authors)


def test_a_writer_can_decline_praise_but_not_a_safety_complaint(item):
    assert item.add(HANDLE, 3).add(FIRE, 2).build(ScriptedWriter(lambda _: Worded())) == {FIRE: 2}


@pytest.mark.parametrize(
    "worded",
    [
        None,
        Worded("the spout pours without dripping", "Clean pour"),
        Worded("the handle stays cool and comfortable for 90 minutes", "Cool handle"),
        Worded("the handle stays cool and comfortable, see example.com", "Cool handle"),
        Worded("the handle stays cool and <b>comfortable</b>", "Cool handle"),
        Worded("the handle stays cool and\x1b comfortable", "Cool handle"),
        Worded("the handle stays cool and comfortable " * 4, "Cool handle"),
    ],
)
def test_a_quote_stands_in_for_a_rejected_statement_for_good(item, worded):
    writer = ScriptedWriter(lambda _: worded)
    for _ in range(2):
        assert item.add(HANDLE, 3).build(writer).keys() == {HANDLE}
    assert (item.tally.highlights[0].quoted, item.tally.provisional) == (True, False)
    assert (len(writer.asked), writer.usage.fallbacks) == (1, 1)


@pytest.mark.parametrize(
    "label", ["", "Best kettle ever made", "Handle 4000", "Cool handle " * 4, "handle.com"]
)
def test_a_label_that_adds_something_is_replaced(item, label):
    item.add(HANDLE, 2).build(ScriptedWriter(lambda quote: restated(quote)._replace(label=label)))
    assert item.tally.highlights[0].label == HANDLE.rstrip(".")


def test_the_writer_runs_only_for_groups_whose_quotes_changed(item):
    writer = ScriptedWriter()
    item.add(HANDLE, 4).add(BOILS, 2).add(LID, 2).build(writer)
    writer.asked.clear()
    assert item.add(HANDLE).add(BOILS).build(writer) == {HANDLE: 5, BOILS: 3, LID: 2}
    assert writer.asked == [BOILS]  # the handle's group already had all the quotes that a writer is shown


def test_quotes_stand_in_provisionally_until_the_writer_has_run(item):
    writer = ScriptedWriter()
    item.add(HANDLE, 3)
    for write in (False, True):
        assert item.build(writer, write=write) == {HANDLE: 3}
        assert item.tally.provisional == item.tally.highlights[0].quoted == (not write) == (not writer.asked)


def test_a_statement_goes_with_any_review_of_its_prompt(item):
    writer = ScriptedWriter()
    item.add(HANDLE, 5).add(BOILS, 2).build(writer)
    del item.reviews[0]  # the same three quotes remain, but in other reviews
    item.build(writer, write=False)
    assert {each.text: each.quoted for each in item.tally.highlights} == {HANDLE: True, BOILS: False}
    assert [each.text for each in item.workings.statements.values()] == [restated(BOILS).statement]


def test_ids_survive_rebuilds_reviews_and_writers(item):
    item.add(HANDLE, 3).add(BOILS, 2).add(LID, 2).build()
    ids = item.ids()
    assert len(set(ids.values())) == 3
    item.tally = Tally()
    item.build(ScriptedWriter())
    assert item.ids() == ids
    item.add(BOILS, 6).add(GLAZE, 2)
    del item.reviews[0]
    item.build(ScriptedWriter(lambda quote: Worded(f"{restated(quote).statement} indeed"), "another"))
    assert item.ids().items() > ids.items()
    assert all("indeed" in each.text for each in item.tally.highlights)


def test_an_inherited_id_returns_with_its_group(item):
    item.add(HANDLE, 3).add(BOILS, 2).padded(WELL_REVIEWED + 3).build()
    ids = item.ids()
    del item.reviews[0]  # the opinion that the group was named after
    item.build()
    blocked = item.reviews.pop(0)
    assert HANDLE not in item.build()
    item.reviews.insert(0, blocked)
    item.build()
    assert item.ids() == ids


def test_a_statement_goes_with_the_only_review_that_had_its_words(item):
    soup = "The handle stays cool and comfortable with soup."
    item.add(HANDLE, 3).add(soup).build(ScriptedWriter(lambda _: Worded("the handle stays cool with soup")))
    plain = item.tally.highlights[0].model_copy(
        update={"sources": tuple(v.source() for v in voices_of(item.reviews))}
    )
    assert plain.admitted(lambda evidence: evidence.id != "r1", "review").reviewers == 3
    assert plain.admitted(lambda evidence: evidence.id != "r3", "review") is None


def test_a_statement_with_one_authors_typo_is_risky(item):
    item.add("The fudge chunks are huge and chewy.", 3).add("The fudge chucks are huge and chewy.")
    risks = []
    for word in ("chunks", "chucks"):
        item.build(ScriptedWriter(lambda _, word=word: Worded(f"the fudge {word} are huge and chewy"), word))
        risks.append(item.tally.highlights[0].risk)
    assert risks[0] < 0.5 <= risks[1]


SENTENCES = [HANDLE, COLD, HOT, BOILS, LID, FIRE, NUT_FREE, GREAT, ""]
written = st.tuples(st.sampled_from(SENTENCES), st.integers(1, 3), st.sampled_from([OWN, None, 1, 2]))


@settings(max_examples=20)
@given(st.lists(st.tuples(st.lists(written, max_size=6), st.integers(0, 3)), min_size=1, max_size=3))
def test_any_history_gives_the_highlights_of_a_fresh_start_within_the_rules(reader, rounds):
    item, fresh = Listing(reader), Listing(reader)
    for additions, removed in rounds:
        for addition in additions:
            item.add(*addition)
        del item.reviews[:removed]
        found = item.build(ScriptedWriter())
    fresh.reviews = item.reviews
    assert list(fresh.build(ScriptedWriter()).items()) == list(found.items())
    assert not found.keys() & {NUT_FREE, GREAT}
    highlights, said = item.tally.highlights, {(each.id, each.reading.summary) for each in item.reviews}
    assert len({each.id for each in highlights}) == len(highlights)
    for each in highlights:
        named = [source.user_key for source in each.sources if source.user_key]
        assert len(named) == len(set(named))
        assert {(source.review_id, source.quote) for source in each.sources} <= said
        if each.safety or len(item.reviews) >= WELL_REVIEWED:
            assert each.reviewers >= (2 if named else 3)


def test_a_shoppers_tastes_leave_out_health_and_keep_their_ids(item):
    item.add(BOILS, user=7).add(HANDLE, 2, user=7).add(NUT_FREE, user=7).add(FIRE, user=7)
    first = shopper_tally(7, item.reviews, ())
    assert [(each.text, len(each.sources)) for each in first.highlights] == [(HANDLE, 2), (BOILS, 1)]
    assert not first.safety_reports
    later = shopper_tally(7, item.add(BOILS, 2, user=7).reviews, first.highlights)
    assert [each.id for each in later.highlights] == [each.id for each in reversed(first.highlights)]


def test_a_text_with_nothing_usable_is_still_a_written_review(item):
    item.add(HANDLE, 2).add("", 3).add("", 4, digest=WORDLESS).build()
    assert (item.tally.reviews, item.tally.written) == (9, 5)


GRIPS = ["The handle is comfortable.", "The handle feels comfortable.", "It has a comfortable handle."]
COOL = "The comfortable handle stays cool while it boils."


def test_a_thread_gives_a_group_a_second_wording_under_the_same_id(item):
    for sentence in (*GRIPS, *GRIPS, COOL, COOL):
        item.add(sentence)
    item.build()
    (quoted,) = item.tally.highlights
    writer = ScriptedWriter(lambda quote: restated(quote) if quote == COOL else Worded())
    assert list(item.build(writer)) == [COOL]
    assert writer.asked[0] != COOL
    assert item.tally.highlights[0].id == quoted.id


def test_words_that_the_catalogue_seldom_uses_lift_a_point(item):
    item.add(HANDLE, 3).add(BOILS, 3)
    for usual, other in ((HANDLE, BOILS), (BOILS, HANDLE)):
        common = UNMEASURED._replace(words=dict.fromkeys(stems(usual, 3), 0.3))
        assert list(item.build(ScriptedWriter(), common=common)) == [other, usual]


def test_a_usual_word_is_used_of_several_items_by_several_authors(item):
    handle, boils, lid = (each.reading for each in item.add(HANDLE).add(BOILS).add(LID).reviews)
    readings = [(1, 1, handle), (2, 2, handle), (1, 3, boils), (2, 3, boils), (1, 4, lid), (1, 5, lid)]
    words = usual_words(readings, fewest_items=2)
    assert words["handl"] == 0.333
    assert not words.keys() & {"boil", "lid"}


def test_one_authors_praise_does_not_stand_if_they_panned_the_item(item):
    item.add(HANDLE, 2).add(BOILS).add(GLAZE)
    item.reviews[2] = item.reviews[2]._replace(rating=1.0)
    assert item.build(ScriptedWriter()).keys() == {HANDLE, GLAZE}
