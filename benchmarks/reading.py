"""Reading and embedding reviews, against sentence-transformers only embedding their sentences.

Our side is what a build does to each review: it splits it, runs the reader, gives each opinion the matcher's
vector, and embeds the summary. The peer gets the sentences ready split. The two take turns on the same
random reviews of DATA_DIR, with their models loaded, and the times are the processor's.
Needs `pip install sentence-transformers`.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from joblib import cpu_count

from benchmarks.catalogues import read_shop
from rexha_backend.building.readings import BATCH
from rexha_backend.cli import describe
from rexha_backend.reading.reader import Reader
from rexha_backend.reading.sentences import split_review
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings
from rexha_backend.store.database import batched

WARM_UP = 20  # reviews


def measure(reviews: list[tuple[str, str]]) -> dict[str, Any]:
    from sentence_transformers import SentenceTransformer

    settings = load_settings()
    threads = settings.threads or cpu_count()
    torch.set_num_threads(threads)
    reader, encoder = Reader(settings), Encoder(settings.encoder, settings)
    peer, seconds = SentenceTransformer(settings.encoder, device="cpu"), defaultdict[str, float](float)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.process_time()
        yield
        seconds[name] += time.process_time() - started

    def take_turns(batch: list[tuple[str, str]]) -> int:
        with timed("reading"):
            readings = reader.read(batch)
        with timed("embedding"):
            encoder.encode([reading.summary for reading in readings if reading.summary])
        sentences = [sentence for review in batch for sentence in split_review(*review)]
        with timed("sentence_transformers"):
            peer.encode(sentences)
        return len(sentences)

    take_turns(reviews[:WARM_UP])
    seconds.clear()
    sentences = sum(map(take_turns, batched(reviews, BATCH)))
    return {
        "reviews": len(reviews),
        "sentences": sentences,
        "threads": threads,
        "processor_seconds": {name: round(value, 2) for name, value in seconds.items()},
        "time_ratio": round(
            (seconds["reading"] + seconds["embedding"]) / seconds["sentence_transformers"], 3
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--reviews", type=int, default=2000)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if args.reviews < 1:
        parser.error("--reviews starts at 1")
    rows = [(row["title"], row["text"]) for own in read_shop(args.data_dir).reviews.values() for row in own]
    result = measure(random.Random(0).sample(rows, min(args.reviews, len(rows))))
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
