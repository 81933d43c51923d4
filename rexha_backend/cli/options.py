"""The options of an explanation, which `explain`, `recommend` and `batch` share."""

import argparse
from typing import Any, get_args

from rexha_backend.types import Query


def add_options(parser: argparse.ArgumentParser) -> None:
    fields = Query.model_fields
    methods = get_args(fields["method"].annotation)
    parser.add_argument("--method", choices=methods, default="auto", help="which explainer writes the text")
    parser.add_argument(
        "--max-length",
        type=int,
        default=fields["max_length"].default,
        metavar="N",
        help="longest text, in characters (default: %(default)s)",
    )
    parser.add_argument("--no-personalise", action="store_true", help="say nothing about the user")
    parser.add_argument(
        "--no-generate", action="store_true", help="give the composed text, without the model"
    )
    parser.add_argument("--recent", action="append", metavar="ITEM", help="an item just viewed; repeatable")
    parser.add_argument("--interest", action="append", metavar="TEXT", help="a stated interest; repeatable")
    add_language(parser)


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        default="",
        metavar="CODE",
        help="such as es or pt-BR (default: the catalogue's main one)",
    )


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    options = {
        "method": args.method,
        "max_length": args.max_length,
        "personalise": not args.no_personalise,
        "generate": not args.no_generate,
        "recent_item_ids": args.recent or (),
        "interests": args.interest or (),
        "language": args.language,
    }
    Query.of(item_id="any", **options)  # a bad option is refused before any model loads
    return options
