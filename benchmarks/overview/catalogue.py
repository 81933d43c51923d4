"""A generated catalogue: distinct one-sentence reviews, with power-law degrees for users and items."""

import calendar
import csv
import random
import re
from pathlib import Path

import numpy as np

KINDS = re.findall(
    r"\w+", "kettle lamp tuner blender backpack tent jacket speaker drill chair camera helmet pan stand"
)
PARTS = re.findall(
    r"\w+",
    "handle lid strap base switch cable frame cover hinge clip case dial grip finish lining battery charger "
    "buckle seam zip button mount display motor",
)
VIRTUES = re.findall(
    r"\w+",
    "sturdy light quiet compact smooth comfortable durable solid secure soft precise reliable stable sleek "
    "waterproof adjustable portable responsive roomy tough",
)
FAULTS = re.findall(
    r"\w+",
    "flimsy heavy noisy bulky rough stiff loose wobbly brittle scratchy slippery leaky sticky unreliable "
    "awkward fragile",
)
USES = re.findall(
    r"\w+",
    "travel camping work school cooking commuting hiking practice gigs gardening cycling fishing repairs "
    "picnics studying training",
)
SHAPES = (
    "The {part} is {quality}, and this {kind} has done well for {use} since {month}.",
    "This {kind} is {quality} and the {part} is {other}, which matters to me for {use}.",
    "I bought it in {month} for {use}, and it is {quality} with a {other} {part}.",
    "After {count} weeks of {use} the {part} is still {quality} and the {kind} is {other}.",
)
MONTHS = calendar.month_name[1:]
REVIEWS_A_USER, REVIEWS_AN_ITEM = 8, 20
EXPONENT = 0.8  # a subject's share of the reviews falls as its rank to this power
TRAITS = 8  # the parts, qualities and uses that one item's reviewers agree on


def write_catalogue(file: Path, size: int) -> None:
    rng = random.Random(0)
    pools = PARTS, VIRTUES, FAULTS, USES
    users, items = (_draw(size // each, size, each) for each in (REVIEWS_A_USER, REVIEWS_AN_ITEM))
    traits = [[rng.sample(pool, TRAITS) for pool in pools] for _ in range(size // REVIEWS_AN_ITEM)]
    written: set[str] = set()
    with file.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(("user_id", "item_id", "rating", "time", "text"))
        for number, (user, item) in enumerate(zip(users, items, strict=True)):
            parts, virtues, faults, uses = traits[item]
            rating = rng.choices((5, 4, 3, 2, 1), (55, 25, 8, 6, 6))[0]
            while len(written) == number:
                quality, other = rng.sample(virtues if rating > 2 else faults, 2)
                chosen = {"part": rng.choice(parts), "use": rng.choice(uses), "month": rng.choice(MONTHS)}
                text = rng.choice(SHAPES).format(
                    quality=quality,
                    other=other,
                    kind=KINDS[item % len(KINDS)],
                    count=rng.randint(2, 99),
                    **chosen,
                )
                written.add(text)
            writer.writerow((f"U{user}", f"I{item}", rating, 1_600_000_000 + 60 * number, text))


def _draw(subjects: int, size: int, seed: int) -> list[int]:
    shares = np.arange(1, subjects + 1) ** -EXPONENT
    return np.random.default_rng(seed).choice(subjects, size, p=shares / shares.sum()).tolist()
