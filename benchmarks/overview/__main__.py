"""Times every command and interface, with peak memory.

DATA_DIR holds `reviews.*`, and perhaps `ratings.*`, `items.*` or `products.*`, and `facts.*`. Or it holds
folders that do. Needs `pip install sentence-transformers`, which `build` is compared with.
The writer takes hours over the larger generated catalogue; REXHA_SUMMARISER=extractive leaves it out.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.build import export_models
from benchmarks.catalogues import scratch_workspace
from benchmarks.overview.catalogue import write_catalogue
from benchmarks.overview.steps import Figures, Steps, find_files
from rexha_backend.cli import describe

STEPS = ("ingest", "build", "train", "context", "explain", "batch", "serve", "erase")
GENERATED_STEPS = ("ingest", "build", "context", "explain", "serve", "erase")
SIZES = (40_000, 400_000)


def measure(
    name: str, files: list[object], steps: list[str], args: argparse.Namespace, folder: Path
) -> Figures:
    workspace = scratch_workspace(folder / name / "workspace")
    export_models(workspace.settings)
    runner, figures = Steps(workspace, files, args.train_minutes), {}
    for step in steps:
        figures[step] = getattr(runner, step)()
        print(name, step, json.dumps(figures[step]), file=sys.stderr)
    workspace.store.close()
    return figures


def run(args: argparse.Namespace, folder: Path) -> Figures:
    candidates = [args.data_dir, *sorted(args.data_dir.iterdir())] if args.data_dir else []
    sets = [path for path in candidates if path.is_dir() and any(path.glob("reviews.*"))]
    if args.data_dir and not sets:
        raise SystemExit(f"Neither {args.data_dir} nor a folder in it holds a file named reviews.*.")
    result = {
        path.name: measure(path.name, find_files(path), args.steps or STEPS, args, folder) for path in sets
    }
    ratios = [each["batch"]["end_to_end_ratio"] for each in result.values() if "batch" in each]
    builds = []
    for size in () if args.generated is None else args.generated or SIZES:
        write_catalogue(file := folder / f"{size}.csv", size)
        figures = result[f"generated_{size}"] = measure(
            str(size), [file], args.steps or GENERATED_STEPS, args, folder
        )
        builds += [figures["build"]["seconds"]] if "build" in figures else []
    summary = {"end_to_end_ratio": min(ratios)} if ratios else {}
    return summary | ({"build_growth": round(builds[-1] / builds[0], 1)} if len(builds) > 1 else {}) | result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, nargs="?")
    parser.add_argument(
        "--generated",
        type=int,
        nargs="*",
        metavar="N",
        help="add generated catalogues (default: 40000 400000)",
    )
    parser.add_argument("--steps", nargs="+", choices=STEPS)
    parser.add_argument("--train-minutes", type=float, default=3)
    parser.add_argument(
        "--workspace", type=Path, help="keep the workspaces here, to go on with other --steps"
    )
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    if not args.data_dir and args.generated is None:
        parser.error("give DATA_DIR or --generated")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := args.workspace or Path(scratch)).mkdir(parents=True, exist_ok=True)
        result = run(args, folder)
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
