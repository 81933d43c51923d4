import argparse

from rexha_backend.cli import CALLER
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.blocks import Kind
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints the list. A running server obeys a change from its next call."
    parser.add_argument("--word", nargs="+", action="extend", default=[], help="a word, or a quoted phrase")
    parser.add_argument("--item", nargs="+", action="extend", default=[], metavar="ID", help="an item")
    parser.add_argument("--review", nargs="+", action="extend", default=[], metavar="ID", help="one review")
    parser.add_argument("--remove", action="store_true", help="take these off the list")


def run(args: argparse.Namespace) -> object:
    entries: dict[Kind, list[str]] = {"word": args.word, "item": args.item, "review": args.review}
    add, remove = ({}, entries) if args.remove else (entries, {})
    listed = update_blocks(Workspace().store, add, remove, CALLER)
    return {f"{kind}s": values for kind, values in listed.items()}
