"""What the graders were shown, and which text was the generator's."""

from typing import Literal

from rexha_backend.types import Explanation, Record

KEY_FILE, SHEETS = "explanations-key.json", "explanation-sheets"


class Text(Record):
    name: str  # on its sheet
    catalogue: str
    reader: Literal["stranger", "shopper"]
    past: list[str]  # what the shopper has done, in words
    invented: bool  # the data has no such shopper, so their purchases were drawn from the round's items
    served: Explanation
    composed: str
    served_side: Literal["a", "b"] | None  # None if the served text is the composed one

    @property
    def is_linked(self) -> bool:
        return any(claim.about == "user" for claim in self.served.claims)


class Key(Record):
    round: int
    texts: list[Text]
