"""Which of a long list's entries may be told ahead of earlier ones."""

import pytest

from rexha_backend.methods.knowrec.entries import unqualified

BASE = "oats, sugar, sunflower oil, golden syrup, sea salt, cinnamon"


@pytest.mark.parametrize(
    "ending",
    [", free from gluten", "; may contain milk", ", no gluten", ", without gluten", ", traces: milk"],
)
def test_nothing_after_a_qualification_may_move(ending):
    assert unqualified(f"{BASE}{ending}, peanuts, soy") == set(BASE.split(", "))
