"""`rexha build`"""

import argparse
from pathlib import Path

from rexha_backend.building import BuildReport, build
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="estimate LLM calls, tokens and time, and change nothing"
    )
    graph = parser.add_mutually_exclusive_group()
    graph.add_argument(
        "--retrain-graph", action="store_true", help="train LightGCN afresh, without the projector"
    )
    graph.add_argument(
        "--embeddings",
        type=Path,
        metavar="FILE",
        help="your own user and item vectors, in place of LightGCN's",
    )
    parser.add_argument("--workers", action="store_true", help="share the profiles among running workers")


def run(args: argparse.Namespace) -> BuildReport:
    workspace = Workspace()
    if args.workers and not args.dry_run:
        from rexha_backend.jobs.runner import spread_build

        spread_build(workspace)
    return build(
        workspace, dry_run=args.dry_run, embeddings=args.embeddings, retrain_graph=args.retrain_graph
    )


def render(report: BuildReport) -> str:
    usage = report.summariser
    profiles = f"{report.items:,} item and {report.users:,} user profiles"
    calls = f"{usage.calls:,} LLM calls and {usage.tokens:,} tokens"
    if report.cost is not None:
        calls += f", which cost {report.cost:,.2f} at `endpoint_price`"
    if report.dry_run:
        lines = [
            f"A build would read {report.reviews_read:,} reviews and write {profiles}.",
            f"Estimate: {calls}, {report.seconds:,.0f} s.",
        ]
    else:
        done = f"Read {report.reviews_read:,} reviews and wrote {profiles} in {report.seconds:,.1f} s."
        lines = [done if report.items or report.users else "Every profile was up to date."]
        if usage.calls:
            lines.append(
                f"Spent {calls}; {usage.truncated} replies were cut short, {usage.fallbacks} unusable."
            )
        if report.safety_reports:
            lines.append(f"Safety complaints: {report.safety_reports:,}. `rexha status` shows them.")
        lines.append(f"Model version {report.model_version} is active (graph {report.graph}).")
    return "\n".join(lines + report.notes)
