import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.profiles.aspects import ReadReview, Statement, tally
from rexha_backend.profiles.opinions import read_review


def said(text):
    opinions = read_review("", text).opinions
    return {
        Statement(part=o.part, verb=o.verb, predicate=o.predicate).clause(): o.polarity
        for o in opinions
        if o.verb
    }


def review(number, text, user=None, rating=5.0):
    opinions = read_review("", text).opinions
    return ReadReview(f"r{number}", "item", user or number + 1, rating, float(number), text, opinions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The clip is very strong.", {"the clip is strong": 1}),
        ("Sturdy and easy to fold.", {"it is sturdy": 1, "it is easy to fold": 1}),
        ("It has a warm and clear tone.", {"the tone is warm": 0, "the tone is clear": 1}),
        ("They stay in tune!", {"it stays in tune": 0}),
        ("The wide lid makes it easy to clean.", {"it is easy to clean": 1}),
        ("Very few typos.", {"it has very few typos": 0}),
        ("I like that it is sturdy.", {"it is sturdy": 1}),
        ("Way too sweet.", {"it is too sweet": -1}),
        ("It is creamy too.", {"it is creamy": 1}),
        ("It is well built.", {"it is well built": 1}),
        ("It isn't very sturdy.", {"it is not very sturdy": -1}),
        ("The base is not flimsy.", {"the base is not flimsy": 1}),
        ("It doesn't stay in tune.", {"it does not stay in tune": -1}),
        ("Not enough caramel.", {"it does not have enough caramel": -1}),
        ("I love the chewy brownies.", {"the brownies are chewy": 1}),
        (
            "The lid is tight but the handle feels flimsy.",
            {"the lid is tight": 0, "the handle feels flimsy": -1},
        ),
    ],
)
def test_reads_what_a_sentence_asserts(text, expected):
    assert said(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I wish that it was sturdy.",
        "If it fits, it is comfortable.",
        "I don't think that it is sturdy.",
        "Is it sturdy? ",
        "It was sturdy until the leg came off.",
        "My old one was great, it was sturdy.",
        "I also own a Yamaha, and it is sturdy.",
        "The other stand is sturdy.",
        "It is barely sturdy.",
        "It is easy to lose.",
        "It is quick to rust.",
        "It works well on warts.",
        "It reduces swelling.",
        "The bed is soft as a rock.",
        "It is comfortable for about ten minutes.",
        "It is comfortable, just kidding.",
        "It is a myth that it is durable.",
        "I don't think that the strap is soft and the buckle is strong.",
        "My last kettle was awful, it was noisy.",
        "Nothing here is at a good price.",
        "I love the broken zipper.",
        "maria is helpful.",
        "It is sturdy, see bestdeals.store",
        "It is not hard, icy.",
        "The shipping was fast.",
        "It is creamy, and I got it as part of a promotion.",
        "Der Klang ist wirklich warm und die Verarbeitung ist solide.",
    ],
)
def test_passes_over_what_is_not_asserted_of_the_item(text):
    assert said(text) == {}


PIECES = "it is not very sturdy , and the tone too warm . has a I love Linda for n't \u0130 great \n they"


@given(st.text(max_size=80) | st.lists(st.sampled_from(PIECES.split(" ")), max_size=16).map(" ".join))
def test_every_quote_is_a_verbatim_span(text):
    opinions = read_review("", text).opinions
    assert all(opinion.quote in text and (opinion.quote or not opinion.verb) for opinion in opinions)


def test_tally_groups_wordings_and_counts_dissent():
    texts = ["The tone is great.", "Excellent tone!", "The tone is harsh.", "It is sturdy."]
    points = {p.clause(): p for p in tally(review(n, text) for n, text in enumerate(texts)).points}
    (tone,) = (point for point in points.values() if point.is_generic)
    assert (tone.reviews, tone.opposed, len(tone.sources)) == (2, 1, 2)
    assert points["the tone is harsh"].opposed == 2


@pytest.mark.parametrize(
    "text",
    [
        "It is soft on my stoma and light.",
        "It is soft, 12 baker street.",
        "It is soft with insta janedoe.",
        "It is soft for warts.",
    ],
)
def test_a_quote_leaves_out_words_that_were_not_understood(text):
    assert {opinion.quote for opinion in read_review("", text).opinions} - {"light"} == {"It is soft"}


@pytest.mark.parametrize(("praise", "fault"), [("comfortable", "uncomfortable"), ("sturdy", "flimsy")])
def test_opposites_oppose(praise, fault):
    praised, _ = tally(
        review(n, f"It is {word}.") for n, word in enumerate([praise, fault, f"so {fault}"])
    ).points
    assert (praised.allied, praised.opposed) == (1, 2)


def test_empty_praise_makes_no_point():
    texts = [
        "Great tuner!",
        "This tuner is great.",
        "I love this tuner.",
        "It works well. The tuner is perfect.",
    ]
    counted = tally(review(n, text) for n, text in enumerate(texts))
    assert (counted.kind, counted.points) == ("tuner", ())


def test_praise_of_a_flavor_is_empty_only_where_the_flavor_is_the_item():
    texts = ["Great flavor.", "The flavor is rich.", "I bought this flavor."]
    assert len(tally(review(n, text) for n, text in enumerate(texts[:2])).points) == 2
    assert tally(review(n, text) for n, text in enumerate(texts)).statements() == ["the flavor is rich"]


def test_one_person_is_one_source():
    (point,) = tally([review(0, "It is sturdy.", user=7), review(1, "Very sturdy!", user=7)]).points
    assert (len(point.sources), point.allied) == (1, 1)


def test_a_copied_review_counts_once():
    text = (
        "It is sturdy, and after a whole winter of daily rehearsals in a damp hall nothing has worn at all."
    )
    (point,) = tally([review(0, text), review(1, text)]).points
    assert (point.reviews, len(point.sources)) == (1, 1)
    assert tally([review(0, text, user=7), review(1, text, user=7)]).reviews == 1


def test_people_who_write_the_same_words_each_have_a_rating():
    counted = tally([*(review(n, "Works great") for n in range(3)), review(3, "Junk", rating=1.0)])
    assert (counted.reviews, counted.mean_rating) == (4, 4.0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I sent it back and bought a Breville instead. It is quiet. It is fast.", []),
        ("My old kettle died. It was slow. This is quiet. It is sturdy.", ["quiet", "sturdy"]),
        ("My old kettle died. The lid was loose.", []),
        ("I replaced a Breville. It was slow.", []),
        ("I use it with my Breville. It is quiet.", ["quiet"]),
        ("My old kettle died, so I got this. It is quiet.", ["quiet"]),
    ],
)
def test_follows_a_review_to_another_product_and_back(text, expected):
    assert list(said(text)) == [f"it is {quality}" for quality in expected]


@pytest.mark.parametrize(("noun", "kind"), [("kettle", "kettle"), ("week", ""), ("brand", "")])
def test_only_a_thing_names_the_item(noun, kind):
    assert tally([review(0, f"I love this {noun}."), review(1, f"I like this {noun}.")]).kind == kind


def test_one_mention_does_not_make_a_part_the_item():
    texts = ["I love this handle.", "The handle is soft.", "The handle is very soft!"]
    assert tally(review(*each) for each in enumerate(texts)).statements() == ["the handle is soft"]


def test_unrelated_parts_are_different_topics():
    texts = ["The battery life is poor.", "The shelf life is poor.", "The pack is weak.", "It is bulky."]
    points = tally(review(*each) for each in enumerate(texts)).points
    assert {point.aspect: point.allied for point in points} == dict.fromkeys(
        ["battery life", "shelf life", "pack", "bulky"], 1
    )


@given(st.permutations(range(5)))
def test_tally_ignores_the_order_of_reviews(order):
    texts = ["It is sturdy.", "Very sturdy.", "The clip is weak.", "Great tone.", "Nice tone."]
    reviews = [review(n, text, rating=n + 1.0) for n, text in enumerate(texts)]
    assert tally(reviews[n] for n in order) == tally(reviews)
