import argparse

from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.store.blocks import KINDS
from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Prints the list. A running server obeys a change from its next call."
    parser.add_argument("--word", nargs="+", action="extend", default=[], help="a word, or a quoted phrase")
    parser.add_argument("--item", nargs="+", action="extend", default=[], metavar="ID", help="an item")
    parser.add_argument("--review", nargs="+", action="extend", default=[], metavar="ID", help="one review")
    parser.add_argument("--remove", action="store_true", help="take these off the list")


def run(args: argparse.Namespace) -> object:
    entries = {kind: getattr(args, kind) for kind in KINDS}
    add, remove = ({}, entries) if args.remove else (entries, {})
    return {f"{kind}s": values for kind, values in update_blocks(Workspace().store, add, remove).items()}
