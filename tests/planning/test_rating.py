import pytest
from hypothesis import given
from hypothesis import strategies as st

from rexha_backend.highlights.highlight import Tally
from rexha_backend.ingest import ingest
from rexha_backend.planning.rating import judge_fit, predict_rating
from rexha_backend.rating_norms import MAX_PRIOR, MIN_PRIOR, Norms, measure_norms
from rexha_backend.settings import load_settings
from rexha_backend.workspace import Workspace

RATINGS = st.dictionaries(st.integers(1, 5), st.integers(1, 50), min_size=1)


def predict(user, item, catalogue, stretch=1):
    user, item, catalogue = ({r * stretch: n for r, n in each.items()} for each in (user, item, catalogue))
    norms = Norms(ratings=catalogue, user_prior=5, item_prior=5)
    return predict_rating(Tally(ratings=user), Tally(ratings=item), norms, (stretch, 5 * stretch))


@given(RATINGS, RATINGS, RATINGS)
def test_a_prediction_stays_on_any_scale(user, item, catalogue):
    stars = predict(user, item, catalogue)
    assert 1 <= stars <= 5
    assert predict(user, item, catalogue, stretch=20) == pytest.approx(20 * stars, abs=0.11)


def test_a_strict_shopper_is_predicted_to_rate_lower():
    item, catalogue = {4: 10}, {3: 20, 4: 40, 5: 40}
    assert predict({3: 8}, item, catalogue) < predict({}, item, catalogue) < predict({5: 8}, item, catalogue)


def test_one_bad_review_is_not_a_good_fit():
    predicted = predict({5: 30}, {1: 1}, {5: 100})
    assert predicted > 4 and judge_fit(predicted, Tally(ratings={1: 1}), (1, 5)) == "poor"


@given(RATINGS, st.dictionaries(st.integers(4, 5), st.integers(1, 50), min_size=1), RATINGS)
def test_no_shopper_makes_a_well_loved_item_poor(user, item, catalogue):
    assert judge_fit(predict(user, item, catalogue), Tally(ratings=item), (1, 5)) in ("good", "mixed")


@pytest.mark.parametrize("database", ["sqlite", "postgres_url"])
def test_priors_follow_who_decides_the_rating(database, tmp_path, request):
    url = None if database == "sqlite" else request.getfixturevalue(database)
    workspace = Workspace(load_settings(workspace=tmp_path, database_url=url))
    by_item = [{"user_id": f"u{u}", "item_id": f"i{i}", "rating": i} for u in range(4) for i in range(1, 6)]
    ingest(workspace, by_item)
    with workspace.store.read() as conn:
        norms = measure_norms(conn)
    workspace.store.close()
    assert norms == Norms(ratings=dict.fromkeys(range(1, 6), 4), item_prior=MIN_PRIOR, user_prior=MAX_PRIOR)
