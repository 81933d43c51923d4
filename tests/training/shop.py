"""A shop of short, plain reviews, whose highlights are all written. Its texts are model-written."""

from itertools import permutations

from rexha_backend.building import build
from rexha_backend.ingest import ingest
from tests.conftest import workspace_at
from tests.explain.writer import plain_writer

PRAISE = [
    "The motor is very quiet.",
    "The handle is comfortable to hold.",
    "The battery lasts all week.",
    "The display is bright and easy to read.",
    "The steel frame is sturdy.",
    "It folds small enough for a backpack.",
    "The filter rinses clean in seconds.",
    "The cord is nice and long.",
]


def build_shop(folder):
    """Sixteen shoppers review five of six items. Each item has three qualities, told in varying order."""
    reviews = []
    for item in range(6):
        texts = [
            " ".join(order) for size in (3, 2, 1) for order in permutations(PRAISE[item : item + 3], size)
        ]
        authors = [user for user in range(16) if user % 6 != item]
        reviews += [
            {"user_id": f"u{user}", "item_id": f"i{item}", "rating": 5, "text": text}
            for user, text in zip(authors, texts, strict=False)
        ]
    workspace = workspace_at(folder)
    ingest(workspace, reviews, [{"item_id": f"i{item}", "title": f"Gadget {item}"} for item in range(6)])
    with plain_writer():
        build(workspace)
    return workspace
