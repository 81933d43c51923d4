"""How many of a catalogue's well-reviewed items get a text in its main language, by a build of all of it."""

import argparse
import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.catalogues import ingest_folder, stored_tally
from rexha_backend import Explainer
from rexha_backend.building import build
from rexha_backend.languages.detection import language_of
from rexha_backend.store.contents import all_rows

FEWEST_REVIEWS = 10


def measure(data_dir: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = ingest_folder(data_dir, Path(scratch))
        report = build(workspace)
        with closing(workspace.store) as store, Explainer(workspace) as explainer:
            with store.read() as conn:
                ids = [row.id for row in all_rows(conn, "items")]
            reviewed = [id_ for id_ in ids if stored_tally(workspace, id_).reviews >= FEWEST_REVIEWS]
            told = [explainer.explain("", id_) for id_ in reviewed]
    # The detector reads the whole text afresh, so this does not rest on the answer's own `language`.
    texts = [each for each in told if each.text and language_of(each.text) == report.language]
    quoting = [each for each in texts if any(cited.kind == "review" for cited in each.evidence)]
    return {
        "language": report.language,
        "items": len(reviewed),
        "coverage": round(len(texts) / max(len(reviewed), 1), 3),
        "coverage_by_reviews": round(len(quoting) / max(len(reviewed), 1), 3),
        "reviews_per_second": round(report.reviews_read / report.seconds, 1),
        "notes": report.notes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.languages", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="holds reviews.*")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    print(json.dumps(measure(args.data), indent=None if args.json else 2))


if __name__ == "__main__":
    main()
