"""`rexha evaluate`"""

import argparse
import os
from pathlib import Path
from typing import Any

from rexha_backend.errors import InvalidInput
from rexha_backend.evaluation.results import METRIC_NAMES, RANKING_NAMES, Table
from rexha_backend.workspace import Workspace, private_file

COLUMN = 26


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pairs", type=int, default=200, metavar="N", help="pairs to hold out (200)")
    parser.add_argument(
        "--split",
        choices=["temporal", "random"],
        default="temporal",
        help="hold out each user's last review (the default), or a random one",
    )
    parser.add_argument(
        "--gptscore", action="store_true", help="also send texts and references to the endpoint for rating"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("rexha-evaluation"),
        metavar="DIR",
        help="the folder for evaluation.json and evaluation.html (rexha-evaluation)",
    )


def run(args: argparse.Namespace) -> dict[str, Any]:
    from rexha_backend.evaluation.report import render_html
    from rexha_backend.evaluation.run import evaluate

    folder = args.output.expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InvalidInput(f"Cannot write the report: {nearest} is not a writable folder.")
    workspace = Workspace()
    if folder.resolve().is_relative_to(workspace.path / "evaluation"):
        raise InvalidInput("That folder is evaluation's own scratch space. Choose another --output.")
    evaluation = evaluate(workspace, args.pairs, args.split, args.gptscore)
    files = {
        "evaluation.json": evaluation.model_dump_json(indent=2),
        "evaluation.html": render_html(evaluation),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        private_file(folder / name).write_text(content, encoding="utf-8")
    summary = {name: value for name, value in evaluation if name != "examples"}
    return summary | {"files": [folder / name for name in files]}


def render(result: dict[str, Any]) -> str:
    heading = f"Version {result['model_version']}, {result['pairs']} pairs: means and 95% intervals."
    tables = _table(result["scores"], METRIC_NAMES), _table(result["ranking"], RANKING_NAMES)
    return "\n\n".join([heading, *tables, *result["notes"], "Wrote {} and {}.".format(*result["files"])])


def _table(table: Table, metrics: dict[str, str]) -> str:
    columns = list(table.values())
    rows = [["", *(system.replace("_", " ") for system in table)]]
    rows += [[metrics[metric], *(str(column[metric]) for column in columns)] for metric in columns[0]]
    return "\n".join("".join(cell.ljust(COLUMN) for cell in row).rstrip() for row in rows)
