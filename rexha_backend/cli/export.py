"""`rexha export`"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from rexha_backend.errors import InvalidInput
from rexha_backend.workspace import Workspace

if TYPE_CHECKING:
    from rexha_backend.export.tensorrt_llm import Export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--target", choices=["tensorrt-llm"], default="tensorrt-llm")
    parser.add_argument(
        "--output", type=Path, default=Path("rexha-export"), metavar="DIR", help="a new folder (%(default)s)"
    )


def run(args: argparse.Namespace) -> "Export":
    if find_spec("tritonclient") is None:
        raise InvalidInput("Exporting needs Triton's schema: install rexha with the `tensorrt-llm` extra.")
    from rexha_backend.export.tensorrt_llm import export

    return export(Workspace(), args.output)


def render(export: "Export") -> str:
    untrained = "" if export.soft_tokens else ", untrained and so without soft tokens"
    return (
        f"Exported model version {export.model_version}{untrained}. On the GPU that will serve it, run:\n"
        f"  build/build_engine.sh {export.folder}\n"
        f"  REXHA_MODEL_REPOSITORY={export.folder}/model_repository rexha serve"
    )
