import argparse

from rexha_backend.cli import describe
from rexha_backend.plugins.keys import SCOPES, create_key, list_keys, revoke_key
from rexha_backend.workspace import Workspace

ACTIONS = {
    "create": "print a new key, once",
    "revoke": "refuse a key from now on",
    "list": "name the keys",
    "triton": "print the secret for Triton's own port",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=ACTIONS, help="; ".join(map(": ".join, ACTIONS.items())))
    parser.add_argument("name", metavar="NAME", nargs="?", default="", help="the key to create or revoke")
    parser.add_argument("--scope", choices=SCOPES, default="read", help="each includes those before it")


def run(args: argparse.Namespace) -> object:
    store = Workspace().store
    if args.action == "create":
        return {"name": args.name, "scope": args.scope, "key": create_key(store, args.name, args.scope)}
    if args.action == "triton":
        from rexha_backend.triton.process import triton_secret

        return {"key": triton_secret(store)}
    if args.action == "revoke":
        revoke_key(store, args.name)
    return list_keys(store)


def render(result: object) -> str:
    """A key stands alone, for `KEY=$(rexha keys create shop)`."""
    return result["key"] if isinstance(result, dict) else describe(result) or "There are no keys."
