import argparse
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rexha_backend.server.launcher import Addresses


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, metavar="N", help="the gRPC API's port (default: 50051)")
    parser.add_argument("--http-port", type=int, metavar="N", help="default: 8080, or any free port")
    parser.add_argument("--triton-port", type=int, metavar="N", help="default: 8001, or any free port")
    stages = parser.add_mutually_exclusive_group()
    stages.add_argument(
        "--no-triton",
        dest="triton",
        action="store_false",
        default=None,
        help="run the stages in this process",
    )
    stages.add_argument("--triton-only", action="store_true", help="run Triton alone, for an API elsewhere")


def run(args: argparse.Namespace) -> None:
    # The stages multiply small matrices. BLAS threads would wait for cores that the generator holds.
    # This must come before numpy is imported, and Triton inherits it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from rexha_backend.processes.logs import log_as_json
    from rexha_backend.server.run import serve
    from rexha_backend.settings import load_settings
    from rexha_backend.triton.process import run_alone
    from rexha_backend.workspace import Workspace

    given = {name: getattr(args, name) for name in ("host", "port", "http_port", "triton_port", "triton")}
    workspace = Workspace(
        load_settings(**{name: value for name, value in given.items() if value is not None})
    )
    log_as_json(workspace.settings.log_level)

    def announce(addresses: "Addresses") -> None:
        print(
            addresses.model_dump_json() if args.json else _render(addresses), file=sys.__stdout__, flush=True
        )

    if args.triton_only:
        run_alone(workspace)
    else:
        serve(workspace, announce)


def _render(addresses: "Addresses") -> str:
    return (
        "Rexha is ready. Press Ctrl-C to stop.\n"
        f"  gRPC API          {addresses.address}\n"
        f"  HTTP and console  {addresses.http_address}\n"
        f"  Triton            {addresses.triton_address or 'not in use: the stages run in this process'}"
    )
