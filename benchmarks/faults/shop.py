"""A catalogue so small that a new review is usually among the evidence of its item's explanation."""

from rexha_backend.building import build
from rexha_backend.ingest import ingest
from rexha_backend.workspace import Workspace

ITEMS = ("kettle", "grinder", "blender", "mixer")
REMARKS = (
    "The handle is very comfortable, even with {}.",
    "It is easy to clean after {}.",
    "The motor is quiet when I make {}.",
    "The lid is flimsy and leaks {}.",
)
# Real words, because a sentence with a made-up one is never quoted.
_FLAVOURS = """almond apple apricot banana carrot cherry chestnut coconut ginger grape hazelnut lemon lentil
mango melon mint onion orange peach pear plum pumpkin tomato walnut"""
_DISHES = "batter broth chutney cream curry custard dip dressing gravy jam jelly paste puree sauce soup syrup"
FOODS = tuple(f"{flavour} {dish}" for flavour in _FLAVOURS.split() for dish in _DISHES.split())


def open_shop(workspace: Workspace) -> None:
    reviews = [
        {"user_id": f"regular-{user}", "item_id": item, "text": REMARKS[user - n].format("tea"), "rating": 5}
        for n, item in enumerate(ITEMS)
        for user in range(2)
    ]
    ingest(workspace, reviews)
    build(workspace)
