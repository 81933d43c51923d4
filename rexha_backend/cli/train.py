"""`rexha train`."""

import argparse

from pydantic import BaseModel

from rexha_backend.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", nargs="?", choices=["explainer", "retriever", "knowrec"], default="explainer"
    )
    parser.add_argument(
        "--minutes", type=float, help="time limit of the training steps (on a CPU: 15, 10 and 30)"
    )
    parser.add_argument("--pairs", type=int, metavar="N", help="train on at most N pairs")


def run(args: argparse.Namespace) -> BaseModel | None:
    workspace = Workspace()
    if args.model == "retriever":
        from rexha_backend.training.retriever import train_retriever

        return train_retriever(workspace, args.minutes, args.pairs)

    if args.model == "knowrec":
        from rexha_backend.training.knowrec import train_knowrec

        return train_knowrec(workspace, args.minutes, args.pairs)

    from rexha_backend.training.explainer import train_explainer

    return train_explainer(workspace, args.minutes, args.pairs)
