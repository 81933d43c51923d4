"""The `rexha` command.

A command is a module here, listed in COMMANDS, with `add_arguments(parser)` and `run(args) -> result`.
It may add `render(result) -> str` for people, and `exit_code(result) -> int`. Only the chosen
command's module is imported, which keeps `rexha --help` instant.
"""

import argparse
import contextlib
import importlib
import io
import json
import os
import sys
import traceback
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from pydantic_core import to_jsonable_python

from rexha_backend.errors import RexhaError

CALLER = "command line"  # in the log of edits, where a key's name would be
COMMANDS = {
    "demo": "Build a sample catalogue, serve it and print explanations.",
    "ingest": "Read reviews, items and facts into the store.",
    "build": "Bring profiles, embeddings and the index up to date.",
    "versions": "List model versions, or switch to one.",
    "train": "Train a model on the workspace's own reviews.",
    "evaluate": "Score explanations and recommendations on held-out reviews.",
    "profile": "Show an item's highlights, or a user's tastes.",
    "explain": "Explain why an item suits a user.",
    "recommend": "Recommend items to a user, with explanations.",
    "batch": "Explain every pair in a file.",
    "serve": "Serve explanations over gRPC and HTTP.",
    "export": "Write the active model version for TensorRT-LLM.",
    "keys": "Create, list and revoke API keys.",
    "status": "Show what the workspace holds and what is waiting.",
    "desk": "Review, approve and correct what shoppers see.",
    "block": "Keep words, items and reviews out of explanations.",
    "put": "Add or edit one review, item or fact.",
    "delete": "Delete reviews, items or facts.",
    "erase": "Erase a user, item or review for good, and print a receipt.",
    "rebuild": "Write a user's or an item's profile again.",
    "jobs": "Show, retry or run the work that writes have queued.",
    "worker": "Run a Celery worker.",
    "backup": "Copy the store and the model versions, while serving.",
    "restore": "Bring a backup back, without what has been erased since.",
    "doctor": "Find and repair derived data that disagrees with the store.",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = next(iter(arguments), "")
    command = importlib.import_module(f"{__name__}.{name}") if name in COMMANDS else None
    args = _parser(name, command).parse_args(arguments)
    assert command is not None  # argparse has exited otherwise
    if args.workspace:
        os.environ["REXHA_WORKSPACE"] = args.workspace
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal's locale may lack a review's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Whatever a library prints must not corrupt the result on standard output.
        with contextlib.redirect_stdout(sys.stderr):
            result = command.run(args)
        if result is not None:
            render = getattr(command, "render", describe)
            print(json.dumps(to_jsonable_python(result)) if args.json else render(result), flush=True)
    except KeyboardInterrupt:
        return _fail(args, RexhaError("Interrupted."))
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except RexhaError as error:
        return _fail(args, error)
    except OSError as error:
        return _fail(args, RexhaError(str(error)))
    except Exception as error:
        traceback.print_exc()
        return _fail(args, RexhaError(f"Unexpected {type(error).__name__}."))
    return command.exit_code(result) if hasattr(command, "exit_code") else 0


def describe(result: object, indent: str = "") -> str:
    """Any result as indented `name: value` lines."""
    value = to_jsonable_python(result)
    if isinstance(value, list):
        return "\n".join(f"{indent}- {describe(entry, indent + '  ').lstrip()}" for entry in value)
    if not isinstance(value, dict):
        return f"{indent}{value}"
    lines = []
    for name, entry in value.items():
        nested = entry and isinstance(entry, dict | list)
        shown = "\n" + describe(entry, indent + "  ") if nested else f" {entry}"
        lines.append(f"{indent}{name.replace('_', ' ')}:{shown}")
    return "\n".join(lines)


def _parser(chosen: str, command: ModuleType | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rexha", description="Explain recommendations from reviews.")
    parser.add_argument("--version", action="version", version=f"rexha {version('rexha')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if command and name == chosen:
            command.add_arguments(subparser)
            subparser.add_argument("--workspace", metavar="DIR", help="the data folder (REXHA_WORKSPACE)")
            subparser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser


def _fail(args: argparse.Namespace, error: RexhaError) -> int:
    print(f"rexha: {error}", file=sys.stderr)
    if args.json:
        print(json.dumps({"error": {"status": error.status, "message": str(error)}}))
    return error.exit_code
