"""Shoppers with one clear taste each, in a catalogue whose items are praised for everything.

Two of the tastes are opposites within one aspect, and the others are different aspects.
The sentences are model-written. A shopper's history shares a topic with the items' reviews, but only some
of its wording.
"""

import random
import re
from collections.abc import Sequence

from rexha_backend.types import Explanation

# For each taste: what names it in a claim, what the items' reviewers write, and what its shoppers write.
TASTES = {
    "warm": (
        r"warm|mellow",
        ["The tone is warm.", "It sounds warm.", "Lovely mellow sound.", "It has a mellow tone."],
        ["The sound is warm.", "I love the mellow tone.", "Sounds dark and smooth.", "It is too bright."],
    ),
    "bright": (
        r"bright|crisp",
        ["The tone is bright.", "It sounds bright.", "Lovely crisp sound.", "It has a crisp tone."],
        ["The sound is bright.", "I love the crisp tone.", "Sounds sharp and clear.", "It is too mellow."],
    ),
    "price": (
        r"price|afford|inexpensive|value",
        ["The price is reasonable.", "It is very affordable.", "Excellent value.", "It is inexpensive."],
        ["Great price.", "It cost me next to nothing.", "Very affordable.", "A real bargain for the money."],
    ),
    "build": (
        r"sturdy|durable|solid|built",
        ["It is sturdy.", "The construction is solid.", "It is well built.", "Very durable."],
        ["It is tough.", "Built like a tank.", "This is really rugged.", "The build quality is excellent."],
    ),
    "ease": (
        r"easy|simple|intuitive",
        ["It is easy to use.", "The controls are simple.", "Easy to set up.", "The menu is intuitive."],
        ["Simple to use.", "It is straightforward.", "No manual needed at all.", "It was easy to install."],
    ),
    "size": (
        r"light|compact|portable",
        ["It is lightweight.", "Very compact.", "It is portable.", "It is light."],
        ["It is small.", "Easy to carry.", "It weighs almost nothing.", "The size is perfect for travel."],
    ),
}
ITEMS, SHOPPERS_PER_TASTE, HISTORY = 10, 2, 3


def planted_reviews() -> tuple[list[dict[str, object]], list[tuple[str, str]]]:
    """The reviews, and the pairs to explain. A shopper's id begins with their taste."""
    rng = random.Random(0)
    written = [
        (f"reviewer-{item}-{taste}-{number}", f"item-{item}", text)
        for item in range(ITEMS)
        for taste, (_, praise, _) in TASTES.items()
        for number, text in enumerate(rng.sample(praise, rng.randint(2, 4)))  # copies would count once
    ]
    shoppers = [f"{taste}-{number}" for taste in TASTES for number in range(SHOPPERS_PER_TASTE)]
    for shopper in shoppers:
        for number, text in enumerate(rng.sample(TASTES[shopper.split("-")[0]][2], HISTORY)):
            written.append((shopper, f"earlier-{shopper}-{number}", text))
    reviews = [{"user_id": user, "item_id": item, "text": text, "rating": 5} for user, item, text in written]
    return reviews, [(shopper, f"item-{item}") for shopper in shoppers for item in range(ITEMS)]


def right_aspect(explanations: Sequence[Explanation]) -> float:
    """The share of texts whose first claim about the item is on the shopper's taste. Chance is one in six."""
    hits = 0
    for explanation in explanations:
        first = next((claim.text for claim in explanation.claims if claim.about == "item"), "")
        hits += bool(re.search(TASTES[explanation.user_id.split("-")[0]][0], first.lower()))
    return hits / len(explanations)
