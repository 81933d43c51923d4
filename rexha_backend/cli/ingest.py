"""`rexha ingest`."""

import argparse
import gc
import json

from rexha_backend.ingest import Report, ingest
from rexha_backend.ingest.report import FileReport
from rexha_backend.workspace import Workspace

SHOWN_PROBLEMS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reviews", nargs="*", metavar="REVIEWS", help="reviews or ratings: CSV, JSON, Parquet or Excel")
    add("--items", action="append", metavar="FILE", help="the catalogue: titles, descriptions and facts")
    add("--facts", action="append", metavar="FILE", help="rows of item, relation and value, or N-Triples")
    add("--profiles", action="append", metavar="FILE", help="your own profiles of users or items")
    add("--references", action="append", metavar="FILE", help="your own explanations, to train on")
    add(
        "--column",
        action="append",
        type=_role_and_name,
        default=[],
        metavar="ROLE=NAME",
        help="the column for user, item, text, title, rating, time, id or another role; ROLE= for none. "
        "Repeat it for several texts, pros, cons or facts",
    )
    add("--encoding", help="of text files, such as cp1252 or utf-16 (default: UTF-8)")
    add("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024")
    add("--scale", type=_scale, metavar="WORST:BEST", help="of these files' ratings, such as 1:10")
    add("--published", action="append", default=[], metavar="STATUS", help="a status that may be shown")
    add("--unpublished", action="append", default=[], metavar="STATUS", help="a status to leave out")
    add("--guest", action="append", default=[], metavar="ID", help="a user id that stands for nobody")
    add("--about", metavar="ID", help="the one item that every review is about")
    add("--dry-run", action="store_true", help="show the columns and first rows, and store nothing")


def _role_and_name(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("expected ROLE=NAME, as in text=body")
    return role, name


def _scale(text: str) -> tuple[float, float]:
    try:
        worst, best = map(float, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError("expected WORST:BEST, as in 1:10") from None
    return worst, best


def run(args: argparse.Namespace) -> Report:
    gc.set_threshold(50_000)  # rows make no cycles, and looking for them costs a tenth of the time
    options = {name: getattr(args, name) for name in ("items", "facts", "profiles", "references", "dry_run")}
    options |= {"encoding": args.encoding, "dates": args.dates, "guests": args.guest, "about": args.about}
    options |= {"scale": args.scale, "published": args.published, "unpublished": args.unpublished}
    columns: dict[str, list[str]] = {}
    for role, name in args.column:
        columns.setdefault(role, []).append(name)
    return ingest(Workspace(), args.reviews, columns=columns, **options)


def render(report: Report) -> str:
    lines = [line for file in report.files for line in _render_file(file)]
    lines += [f"Note: {note}" for note in report.notes]
    if rows := sum(file.read for file in report.files if file.kind == "reviews"):
        repeats = f", and {rows - report.written:,} repeats" if rows > report.written else ""
        lines.append(f"{report.written:,} new or edited reviews{repeats}.")
    if report.removed:
        lines.append(f"Stored reviews now marked as unpublished, and so removed: {report.removed:,}.")
    totals = f"{report.reviews:,} reviews, {report.users:,} users and {report.items:,} items"
    if report.dry_run:
        lines.append(f"Nothing was stored. The store would hold {totals}.")
    else:
        lines.append(f"The store holds {totals}. Next: rexha build")
    return "\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in lines)


def _render_file(file: FileReport) -> list[str]:
    counts = f"{file.read:,} rows read" + (f", {file.bad:,} bad" if file.bad else "")
    if file.left_out:
        counts += f", {file.left_out:,} left out as unpublished, spam, replies or erased"
    lines = [f"{file.file} ({file.kind}): {counts}"]
    lines += [f"  {role:<11} <- {names}" for role, names in file.columns.items()]
    if file.unused_columns:
        lines.append(f"  not stored: {', '.join(file.unused_columns)}")
    for row in file.first_rows:
        short = {key: _shorten(value) for key, value in row.items()}
        lines.append(f"  {json.dumps(short, ensure_ascii=False)}")
    lines += [f"  line {problem.line}: {problem.reason}" for problem in file.problems[:SHOWN_PROBLEMS]]
    if file.bad > SHOWN_PROBLEMS:
        lines.append(f"  and {file.bad - SHOWN_PROBLEMS:,} more; --json lists the first {len(file.problems)}")
    return lines


def _shorten(value: object) -> object:
    if isinstance(value, list):
        shown = [_shorten(entry) for entry in value[:8]]
        return [*shown, "..."] if len(value) > 8 else shown
    return value[:77] + "..." if isinstance(value, str) and len(value) > 80 else value
