"""How a careful editor would likely grade a statement, having read the item's reviews."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rexha_backend.highlights.critic import Criticism
from rexha_backend.highlights.detail import detail
from rexha_backend.highlights.forecast import forecast, log_odds, shipped_weights
from rexha_backend.highlights.matching import Candidate, Claim, Sides
from rexha_backend.highlights.workings import Statement
from rexha_backend.words import opening_pronoun, stems

MISLEADING_COST, GARBLED_COST = 1.5, 0.5  # beside the gain of 1 from a highlight that can ship
MOST_SUPPORTERS = 5  # that the forecast is told of
SLIP = 0.5  # the chance that a word which looks mistyped is. The checker takes a typo for a word.
MIXED = 0.07  # the further chance of a fault if the default writer joins words that no supporter has together
GENERIC = {1: 0.95, 2: 0.3, 3: 0.0}  # by a strong writer's `worth`
STRONG_GARBLING = 0.3  # of the default writer's, from which the forecast learnt
QUOTE_FAULTS = 0.45  # the share of quotes that read badly by themselves


class Prospects(NamedTuple):
    """Chances, which add up to 1."""

    ship: float
    generic: float
    garbled: float
    misleading: float

    @property
    def worth(self) -> float:
        return self.ship - MISLEADING_COST * self.misleading - GARBLED_COST * self.garbled

    @property
    def risk(self) -> float:
        return self.garbled + self.misleading

    def doubted(self, chance: float) -> "Prospects":
        """With a further `chance` of being garbled."""
        ship, generic = (1 - chance) * self.ship, (1 - chance) * self.generic
        return Prospects(ship, generic, 1 - ship - generic - self.misleading, self.misleading)

    def judged(self, worth: int) -> "Prospects":
        """A strong writer knows best what is generic, but may flatter its own work, so it shares the say."""
        generic = self.generic / max(self.ship + self.generic, 1e-6)
        generic = GENERIC[worth] if worth == 1 else (GENERIC[worth] + generic) / 2
        garbled = STRONG_GARBLING * self.garbled
        sound = 1 - garbled - self.misleading
        return Prospects(sound * (1 - generic), sound * generic, garbled, self.misleading)


def signs(
    written: Statement, said: Criticism, claim: Claim, found: Sequence[Candidate], sides: Sides
) -> list[float]:
    # On the small items that it learnt from, many supporters mean a generic point. A bestseller's need not.
    scale = min(1, MOST_SUPPORTERS / max(sides.supporting, sides.disputing, 1))
    return [
        log_odds(said.natural),
        log_odds(said.telling),
        log_odds(written.sound),
        log_odds(written.natural),
        log_odds(written.telling),
        detail(claim.vector),
        claim.polarity < 0,
        max((each.overlap for each in found), default=0),  # low if it mixes the words of several authors
        bool(opening_pronoun(claim.text)) * (1 - sides.chance(1)),  # one author's "it" may mean anything
        sides.chance(0),
        sides.chance(1),
        math.log1p(scale * sides.supporting),
        math.log1p(scale * sides.touching),
        math.log1p(scale * sides.disputing),
        sides.disputing / (sides.disputing + sides.supporting + 0.3),
    ]


def of_statement(
    written: Statement, said: Criticism, claim: Claim, found: Sequence[Candidate], sides: Sides
) -> Prospects:
    chances = forecast(shipped_weights("grade"), [signs(written, said, claim, found, sides)])[0].tolist()
    if written.worth:
        return Prospects(*chances).judged(written.worth)
    own = stems(claim.text)
    is_mixed = not any(
        own <= stems(each.voice.opinion.quote) for each in sides.stances if each.touches >= 0.5
    )
    return Prospects(*chances).doubted(MIXED * is_mixed)


def of_quote(vector: np.ndarray) -> Prospects:
    """A rough guess, from its level of detail alone."""
    telling = float(np.interp(detail(vector), (0.8, 2.0), (0, 1)))
    return Prospects((1 - QUOTE_FAULTS) * telling, (1 - QUOTE_FAULTS) * (1 - telling), QUOTE_FAULTS, 0)
