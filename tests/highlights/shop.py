"""A shop whose reviewers say plain things, and what it serves."""

from contextlib import closing
from typing import Any

from rexha_backend.api.profiles import GetProfileRequest, GetProfileResponse, Highlight, read_profile
from rexha_backend.explain.explainer import Explainer
from rexha_backend.plugins import load_policy
from rexha_backend.types import Explanation
from rexha_backend.workspace import Workspace
from tests.changes import with_settings

HANDLE = "The handle stays cool and comfortable."
BOILS = "It boils water very quickly."
LID = "The lid rattles and leaks badly."
GLAZE = "The glaze is a beautiful deep blue."
FIRE = "The cord caught fire on the second day."


def review(id_: str, item_id: str, sentence: str, **fields: Any) -> dict[str, Any]:
    """By an author of its own, in a text of its own."""
    text = f"{sentence} I bought it {sum(map(ord, id_))} days ago."
    return {"id": id_, "user_id": f"by-{id_}", "item_id": item_id, "text": text, "rating": 4} | fields


def reviews(prefix: str, item_id: str, sentence: str, count: int) -> list[dict[str, Any]]:
    return [review(f"{prefix}{number}", item_id, sentence) for number in range(count)]


def bare_ratings(item_id: str, count: int) -> list[dict[str, Any]]:
    return [review(f"{item_id}-{number}", item_id, "", text="") for number in range(count)]


ITEMS = [{"item_id": name, "title": name.title()} for name in ("mug", "kettle", "tray")]
FACTS = [{"item_id": "tray", "relation": "material", "value": "bamboo"}]
REVIEWS = [
    *reviews("glaze", "mug", GLAZE, 2),
    *reviews("handle", "kettle", HANDLE, 4),
    *reviews("boils", "kettle", BOILS, 3),
    *reviews("lid", "kettle", LID, 2),
    *bare_ratings("kettle", 15),  # which make it well reviewed
]


def profile(workspace: Workspace, item_id: str = "kettle") -> GetProfileResponse:
    with closing(load_policy(workspace)) as policy:
        return read_profile(workspace.store, policy, GetProfileRequest(item_id=item_id))


def about(workspace: Workspace, word: str, item_id: str = "kettle") -> Highlight | None:
    return next((each for each in profile(workspace, item_id).highlights if word in each.text), None)


def explain(workspace: Workspace, *item_ids: str, **options: Any) -> list[Explanation]:
    """The composed texts, for a new shopper."""
    with Explainer(with_settings(workspace, retrieved_opinions=0)) as explainer:
        return [explainer.explain("", item_id, generate=False, **options) for item_id in item_ids]
