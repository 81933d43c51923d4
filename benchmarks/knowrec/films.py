"""The films, their facts and their ratings, split by film."""

import csv
import gzip
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from rexha_backend.ingest.attributes import relation_name
from rexha_backend.types import Query

Rows = list[dict[str, str]]


class Films:
    def __init__(self, folder: Path, split: str) -> None:
        self.items, self.facts, self.ratings = map(
            read_rows, (folder / "items.csv", folder / "facts.csv", folder / "ratings.csv.gz")
        )
        self.training, self.test = (
            [i for i in self.items if i["split"] == name] for name in ("train", split)
        )
        self.known, self.unseen = rows_of(self.ratings, self.training), rows_of(self.ratings, self.test)
        self.triples = defaultdict(list)
        for fact in self.facts:
            self.triples[fact["item_id"]].append(
                (relation_name(fact["relation"]), " ".join(fact["value"].split()))
            )

    def queries(self, **options: Any) -> list[Query]:
        """Each test film, for one of the people who went on to rate it."""
        rng, raters = random.Random(0), defaultdict(list)
        for row in self.unseen:
            raters[row["item_id"]].append(row["user_id"])
        return [
            Query(user_id=rng.choice(raters[id_] or [""]), item_id=id_, **{"method": "knowrec"} | options)
            for id_ in (item["item_id"] for item in self.test)
        ]


def read_rows(file: Path) -> Rows:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def rows_of(rows: Rows, films: Rows) -> Rows:
    ids = {film["item_id"] for film in films}
    return [row for row in rows if row["item_id"] in ids]
