"""`rexha put`, and what the write commands share."""

import argparse

from rexha_backend import writes
from rexha_backend.errors import InvalidInput
from rexha_backend.workspace import Workspace
from rexha_backend.writes import Written

KINDS = {"review": "reviews", "item": "items", "fact": "facts"}


def add_no_wait(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-wait", action="store_true", help="return at once, and leave the rest to a worker"
    )


def follow(workspace: Workspace, args: argparse.Namespace, written: Written) -> Written:
    """Bring the profiles up to date here, so that the command needs no worker."""
    if written.job and not args.no_wait:
        from rexha_backend.jobs.runner import Unfinished, finish

        try:
            finish(workspace, written.job)
        except Unfinished as error:
            written.problems.append(str(error))
    return written


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--item", dest="item_id", metavar="ID", required=True)
    parser.add_argument("--title", help="of the review or item")
    review = parser.add_argument_group("a review")
    review.add_argument("--id", help="an existing id replaces that review; default: made from the content")
    review.add_argument("--user", dest="user_id", metavar="ID")
    for name in ("text", "rating", "time"):
        review.add_argument(f"--{name}")
    item = parser.add_argument_group("an item")
    item.add_argument("--description")
    item.add_argument("--parent", dest="parent_id", metavar="ID", help="the item that this is a variant of")
    fact = parser.add_argument_group("a fact")
    fact.add_argument("--relation")
    fact.add_argument("--value", action="append", help="repeat it for several; they replace the old ones")
    add_no_wait(parser)


def run(args: argparse.Namespace) -> Written:
    workspace = Workspace()
    names = {name for fields in writes.FIELDS.values() for name in fields}
    row = {name: value for name, value in vars(args).items() if name in names and value is not None}
    rows = [row | {"value": value} for value in args.value] if args.value else [row]
    written = writes.put(workspace, **{KINDS[args.kind]: rows})
    if written.skipped and not written.job:
        raise InvalidInput(" ".join(written.problems))
    return follow(workspace, args, written)


def render(written: Written) -> str:
    reviews = f" Reviews: {', '.join(written.review_ids)}." if written.review_ids else ""
    done = f"Written as job {written.job}." if written.job else "Nothing changed."
    return "\n".join([done + reviews, *written.problems])
