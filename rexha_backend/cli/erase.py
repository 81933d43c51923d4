"""`rexha erase`"""

import argparse
from pathlib import Path

from rexha_backend.jobs.runner import Unfinished, finish
from rexha_backend.privacy.erasure import Receipt, erase, export_erasures, receipt
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--user", metavar="ID", help="an id or e-mail address; later reviews are accepted")
    what.add_argument("--item", metavar="ID", help="with its variants and reviews; the id is barred for good")
    what.add_argument("--review", metavar="ID")
    what.add_argument("--receipt", metavar="N", type=int, help="print an earlier receipt")
    what.add_argument("--export", metavar="FILE", type=Path, help="write all erasures so far, for a restore")


def run(args: argparse.Namespace) -> Receipt | None:
    workspace = Workspace()
    if args.export:
        export_erasures(workspace, args.export)
        return None
    if args.receipt is not None:
        return receipt(workspace, args.receipt)
    if args.user is not None:
        issued = erase(workspace, "user", args.user)
    elif args.item is not None:
        issued = erase(workspace, "item", args.item)
    else:
        issued = erase(workspace, "review", args.review)
    try:
        finish(workspace, issued.job)
    except Unfinished as error:
        issued = receipt(workspace, issued.id)
        if not issued.complete:
            raise Unfinished(f"Receipt {issued.id}: erased, but not yet purged. {error}") from None
        issued.notes.append(str(error))  # a profile awaits its rebuild, but the content is gone
        return issued
    return receipt(workspace, issued.id)


def render(issued: Receipt) -> str:
    removed = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in issued.removed.items())
    purge = "complete" if issued.complete else "not complete yet"
    lines = [
        f"Receipt {issued.id}: the {issued.kind} is erased. The purge is {purge}.",
        f"Removed: {removed or 'nothing that was still stored'}.",
    ]
    if issued.trained_weights:
        lines.append("These weights were trained before the erasure:")
        lines += [f"  {weights}" for weights in issued.trained_weights]
        lines.append(issued.retrain)
    return "\n".join(lines + issued.notes)
