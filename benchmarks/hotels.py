"""Profile texts against people's summaries of the same hotels, beside published systems' outputs.

DATA_DIR holds `reviews.*` and `summaries.jsonl`, whose lines have `item_id`, `references`, and a text for
each published system. ROUGE-2 is the unstemmed F-measure from 0 to 100, averaged over the summaries.
One generic paragraph about any hotel scores well on it, so the figure to read is `specificity`: the score
against the hotel's own summaries, less that against the other hotels'.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.catalogues import ingest_folder, served_profiles
from rexha_backend.building import build
from rexha_backend.cli import describe
from rexha_backend.evaluation.statistics import interval


def rouge_2(texts: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Each text's score against its own hotel's summaries, and its mean against the others'."""
    scorer = RougeScorer(["rouge2"], use_stemmer=False)

    def score(text: str, summaries: Sequence[str]) -> float:
        return 100 * np.mean([scorer.score(summary, text)["rouge2"].fmeasure for summary in summaries])

    scores = np.array([[score(text, summaries) for summaries in references] for text in texts])
    own = scores.diagonal()
    return own, (scores.sum(axis=1) - own) / (len(texts) - 1)


def measure(data_dir: Path, folder: Path) -> dict[str, Any]:
    lines = (data_dir / "summaries.jsonl").read_bytes().splitlines()
    hotels = [json.loads(line) for line in lines if line.strip()]
    if len(hotels) < 2:
        raise SystemExit("summaries.jsonl needs two hotels or more.")
    workspace, ids = ingest_folder(data_dir, folder), [hotel["item_id"] for hotel in hotels]
    build(workspace)
    systems = {"rexha": [profile.text for profile in served_profiles(workspace, ids)]}
    published = [name for name in hotels[0] if name not in ("item_id", "references")]
    systems |= {name: [hotel[name] for hotel in hotels] for name in published}

    result: dict[str, Any] = {"hotels": len(hotels), "summariser": workspace.settings.summariser}
    specificity = {}
    for name, texts in systems.items():
        own, others = rouge_2(texts, [hotel["references"] for hotel in hotels])
        specificity[name] = own - others
        figures = {
            "specificity": specificity[name],
            "rouge_2": own,
            "rouge_2_of_other_hotels": others,
            "words": [len(text.split()) for text in texts],
        }
        result[name] = {figure: round(float(np.mean(values)), 2) for figure, values in figures.items()}
    leads = {name: str(interval(specificity["rexha"] - specificity[name])) for name in published}
    return result | {"specificity_lead_over": leads, "texts": dict(zip(ids, systems["rexha"], strict=True))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, metavar="DATA_DIR")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="the workspace, which a later run reuses")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = measure(args.data_dir, args.keep or Path(scratch))
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
