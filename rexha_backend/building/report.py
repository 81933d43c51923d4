"""What `rexha build` reports."""

from typing import Literal

from pydantic import BaseModel, Field

from rexha_backend.languages import ENGLISH
from rexha_backend.llm.chat import Usage


class BuildReport(BaseModel):
    """What this build did. In a dry run, what it would do, with tokens and seconds estimated."""

    dry_run: bool = False
    model_version: str | None = None
    multilingual: bool = False
    language: str = Field(ENGLISH, description="The catalogue's main one.")
    users: int = 0
    items: int = 0
    reviews_read: int = 0
    leaves: int = Field(default=0, description="With the next two, accounts for every review of these items.")
    duplicate_reviews: int = 0
    reviews_without_summary: int = 0
    highlights: int = 0
    safety_reports: int = 0
    summariser: Usage = Usage()
    cost: float | None = Field(None, description="Of the endpoint's tokens, at `endpoint_price`.")
    texts_embedded: int = 0
    index_changes: int = 0
    graph: Literal["trained", "folded", "unchanged"] = "unchanged"
    seconds: float = 0.0
    notes: list[str] = []
