"""Each part of the rating finds its own signal, and none finds one in noise."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from rexha_backend.methods.knowrec.biases import FactBiases, learn_biases, ridge
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.examples import Item
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.model import KnowRec
from rexha_backend.methods.knowrec.prominence import Prominence
from rexha_backend.methods.knowrec.taste import learn_spread, liking
from rexha_backend.training.knowrec_rating import fit_rating

OAK, STEEL = [("material", "oak")], [("material", "steel")]
NEUTRAL = FactBiases(weights={"material: oak": 0, "material: steel": 0})


def test_ridge_finds_a_signal_and_ignores_noise():
    random = np.random.default_rng(0)
    features, weights = random.normal(size=(200, 20)), random.integers(1, 9, 200)
    fit = ridge(features, 3 + features[:, 0] + random.normal(0, 0.1, 200), weights)
    assert (fit.slopes[0], fit.intercept, fit.errors.std()) == pytest.approx((1, 3, 0.1), abs=0.05)
    assert abs(ridge(features, random.normal(size=200), weights).slopes).max() < 0.05


def test_a_numeric_fact_predicts_for_values_never_seen():
    rated = [([("year", str(year))], [(1975 - year) / 100] * 3) for year in range(1950, 2000, 2)]
    biases, _ = learn_biases(rated)
    assert biases([("year", "1955"), ("maker", "Norda")]) == pytest.approx(0.2, abs=0.02)
    assert biases([("year", "unknown")]) == pytest.approx(0, abs=0.02)


def test_taste_follows_the_shoppers_own_ratings():
    rated = [(OAK, 0.3), (STEEL, -0.3)] * 10
    assert liking(OAK, rated, NEUTRAL, 0.1, 5) == pytest.approx(0.15)
    assert liking(STEEL, rated, NEUTRAL, 0.1, 5) == pytest.approx(-0.15)
    assert liking(OAK, [(STEEL, 0.2)] * 5, NEUTRAL, 0, 5) == pytest.approx(0.1)
    assert liking(OAK, [], NEUTRAL, 0.1, 5) == 0


def test_taste_is_used_only_where_shoppers_have_one():
    random = np.random.default_rng(0)
    tasteful = [[(OAK, own), (STEEL, -own)] * 5 for own in random.normal(0, 0.2, 200)]
    fickle = [[(facts, random.normal(0, 0.2)) for facts in [OAK, STEEL] * 5] for _ in range(200)]
    assert (learn_spread(tasteful, NEUTRAL, 5), learn_spread(fickle, NEUTRAL, 5)) == (0.16, 0)


def test_the_dot_product_learns_what_the_biases_miss_and_who_likes_what(tiny_bart):
    """Oak is rated higher by all, and far higher by those who bought a Roost."""
    model, purchases = KnowRec(tiny_bart).eval(), (["Roost"], ["Nook"])

    def surprise(user, facts):
        return (0.3, -0.1)[user % 2] * (1 if facts == OAK else -1)

    items = [
        Item(family, "Perch", "", facts, [(user, surprise(user, facts)) for user in range(20)])
        for family, facts in enumerate([OAK, OAK, STEEL, STEEL] * 6)
    ]
    card = Card(purchases=1, lexicon=Lexicon(), biases=FactBiases(), prominence=Prominence())
    maker = SimpleNamespace(purchases=lambda user, _: purchases[user % 2])
    fit_rating(model, items, np.array([np.mean(item.surprises) for item in items]), card, maker)
    pairs = [(user, facts) for user in range(2) for facts in (OAK, STEEL)]
    with torch.no_grad():
        states, batch = model.encode([model.inputs.pair(purchases[user], "Perch", f) for user, f in pairs])
        predicted = model.rate(batch.sides @ states).tolist()
    assert predicted == pytest.approx([surprise(*pair) for pair in pairs], abs=0.08)
