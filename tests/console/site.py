"""What the console's tests add to the sample, and how they ask its server."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from rexha_backend.server.launcher import Launched
from rexha_client import Client

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
ODD_ID = "a&b=c#d?e/%_"
PRAISE = "\U0001f44d\U0001f44d The lid is sturdy."  # outside the range where JavaScript counts characters
DANGER = "The battery caught fire while charging and burned my hand."
SIGNED = "Zo\u00eb\u2019s Cr\u00e8me\u2122 Whisk\u00ae"
UNREVIEWED_TITLES = [SIGNED, "French Press", *(f"Spare Part {number}" for number in range(20))]

ITEM = "hush-grinder"  # approved, like all but the next three
PENDING = ("porch-speaker", "swift-kettle", "pocket-buds")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 340, "height": 700}


@dataclass
class Site:
    """A server that needs a key, and shows only what is approved."""

    server: Launched
    folder: Path
    key: str
    read_key: str
    grpc: Client
    http: httpx.Client

    def ask(self, call: str, **body: Any) -> Any:
        return self.http.post(f"/v1/{call}", json=body).raise_for_status().json()

    def served(self, item_id: str = ITEM) -> Any:
        """All that gRPC shows a new shopper of an item: its explanation, and its profile."""
        [explanation] = self.grpc.explain("", [item_id]).explanations
        return explanation, self.grpc.profile(item_id=item_id)


def span(evidence: Any) -> str:
    return str(evidence.quote[evidence.start : evidence.end])
