"""A shop's own server, which puts Rexha's answers on a product page and in a carousel.

EXPLAINER_KEY=... python examples/shop_page/shop.py
"""

import csv
import logging
import os
from datetime import UTC, datetime
from pathlib import Path

import grpc
import uvicorn
from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from rexha_backend import sample
from rexha_client import Client

# These three stand in for the shop's own products, sessions and recommender.
PRODUCTS = {
    row["item_id"]: row for row in csv.DictReader((sample.FOLDER / "items.csv").read_text().splitlines())
}
SHOPPER = "u01"


def related_to(item_id: str) -> list[str]:
    return [other for other in PRODUCTS if other != item_id][:6]


# A review is a stranger's text, so it must be escaped.
templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
templates.filters["date"] = lambda seconds: datetime.fromtimestamp(seconds, UTC).date()


def create_app(rexha: Client) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/products/{item_id}", response_class=HTMLResponse)
    def product_page(item_id: str) -> str:
        if item_id not in PRODUCTS:
            raise HTTPException(404)
        related = related_to(item_id)
        explanations, profile = {}, None
        try:
            slate = rexha.explain(SHOPPER, [item_id, *related])
            explanations = {each.item_id: each for each in slate.explanations if each.text}
            profile = rexha.profile(item_id=item_id)
        except grpc.RpcError as error:  # the page is still worth showing
            logging.warning("Rexha: %s", error.details())
        return templates.get_template("product.html").render(
            products=PRODUCTS, item_id=item_id, related=related, explanations=explanations, profile=profile
        )

    return app


if __name__ == "__main__":
    address = os.environ.get("EXPLAINER_ADDRESS", "127.0.0.1:50051")
    with Client(address, key=os.environ.get("EXPLAINER_KEY"), timeout=0.5) as client:
        uvicorn.run(create_app(client), port=8000)
