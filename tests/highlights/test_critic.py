"""The shipped critic, on model-written lines."""

import pytest

from rexha_backend.highlights.critic import Critic, Line
from rexha_backend.settings import load_settings

SOUND = Line.of_statement("tent", "the poles snap together in seconds")
GARBLED = Line.of_statement("tent", "the poles are a waterproof of the weekend")
GENERIC = Line.of_statement("tent", "the tent is very nice")
NAME, ODD_NAME = Line.of_name("tent", "mesh roof"), Line.of_name("tent", "sides")


@pytest.fixture(scope="module")
def critic():
    return Critic(load_settings())


def test_it_tells_a_sound_line_from_a_garbled_or_generic_one(critic):
    said = critic.criticise([SOUND, GARBLED, GENERIC, NAME, ODD_NAME])
    assert min(said[SOUND]) > 0.5 > max(said[GARBLED].natural, said[GENERIC].telling)
    assert said[NAME].natural > 0.5 > said[ODD_NAME].natural


def test_nothing_is_praised_for_a_fault(critic):
    noise = Line.of_name("cable", "noise")
    assert critic.criticise([noise])[noise].natural < 0.5


def test_a_criticism_does_not_depend_on_the_other_lines(critic):
    others = [Line.of_statement("\u6d77" * 200, "it is \U0001f600" * count) for count in range(1, 15)]
    assert critic.criticise([*others, SOUND])[SOUND] == critic.criticise([SOUND])[SOUND]
