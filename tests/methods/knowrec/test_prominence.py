"""The order of an item's facts. The films and people are invented."""

from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.methods.knowrec.prominence import Prominence, learn_prominence, stated_facts


def film(*cast, stated):
    facts = [("editor", "Eve Sato"), *(("cast", name) for name in cast), ("year", "1994")]
    return f"Salt Road is a 1994 film starring {' and '.join(stated)}.", "Salt Road", facts


def learn(catalogue):
    return learn_prominence(catalogue, {})


def values(facts):
    return [value for _, value in facts]


def test_what_descriptions_state_first_comes_first():
    learnt = learn(
        [
            film("Bo Kemp", "Uma Vale", "Tom Ito", stated=["Tom Ito", "Uma Vale"]),
            film("Bo Kemp", "Tom Ito", stated=["Tom Ito"]),
        ]
    )
    *_, facts = film("Bo Kemp", "New Face", "Tom Ito", stated=[])
    assert values(learnt.order(facts)) == ["1994", "Tom Ito", "New Face", "Bo Kemp", "Eve Sato"]


def test_a_catalogue_in_billing_order_keeps_it():
    casts = [("Tom Ito", "Uma Vale", "Bo Kemp"), ("Tom Ito", "Ann Reyes", "Bo Kemp")]
    learnt = learn([film(*cast, stated=cast) for cast in casts])
    *_, facts = film("Bo Kemp", "Tom Ito", stated=[])
    assert values(learnt.order(facts))[1:3] == ["Bo Kemp", "Tom Ito"]


def test_training_follows_the_items_own_description():
    described = film("Tom Ito", "Bo Kemp", "Uma Vale", stated=["Uma Vale", "Bo Kemp"])
    order = Prominence(values={"cast: Tom Ito": 0.0}).order(described[2], stated_facts(described, {}))
    assert values(order)[1:4] == ["Uma Vale", "Bo Kemp", "Tom Ito"]


def test_a_director_who_acts_keeps_their_place_in_the_cast():
    facts = [("director", "Cy Dee"), ("cast", "Cy Dee"), ("cast", "Ann Lee")]
    text = "Salt Road is a film directed by Cy Dee, and starring Ann Lee and Cy Dee."
    assert stated_facts((text, "Salt Road", facts), {}) == [facts[0], facts[2], facts[1]]


def test_a_value_of_one_item_alone_is_not_kept():
    learnt = learn([film("Tom Ito", name, stated=[name]) for name in ("Bo Kemp", "Uma Vale")])
    assert "Tom Ito" in learnt.model_dump_json() and "Bo Kemp" not in learnt.model_dump_json()


def test_a_value_that_many_items_have_is_common():
    learnt = learn([film("Tom Ito", f"Extra {at // 2}", stated=[]) for at in range(30)])
    assert learnt.common == {"cast: Tom Ito", "editor: Eve Sato", "year: 1994"}


FACTS = st.lists(st.tuples(st.sampled_from("abc"), st.text("xy ", min_size=1, max_size=3)), unique=True)


@given(st.lists(st.tuples(st.text("xy ."), st.just("T"), FACTS), max_size=4), FACTS)
def test_no_fact_is_lost(catalogue, facts):
    assert sorted(learn(catalogue).order(facts)) == sorted(facts)
