"""`rexha demo`: the sample catalogue, from files to served explanations."""

import argparse
import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from pydantic import BaseModel

from rexha_backend.adapters import shipped
from rexha_backend.api.profiles import GetProfileResponse
from rexha_backend.cli import explain, profile
from rexha_backend.errors import InvalidInput, RexhaError
from rexha_backend.settings import Settings, load_settings
from rexha_backend.types import Explanation
from rexha_backend.workspace import Workspace

FOLDER = "rexha-demo"
MARKER = "demo"  # a file that tells the demo's workspace from a real one
KEPT_SETTINGS = {"cache", "threads", "llm", "encoder", "verifier"}
MEGABYTES = {"llm": 272, "encoder": 92, "verifier": 293}  # of each setting's default model
WRITER_MEGABYTES = 727
PROFILED, PRINTED_HIGHLIGHTS = "porch-speaker", 5
SCENES = {
    ("u09", "thump-headphones"): "A shopper who praised a speaker looks at headphones",
    ("u12", "hush-grinder"): "A well-liked grinder",
    ("u07", "blitz-grinder"): "A badly rated grinder",
    ("u01", "porch-speaker"): "A shopper who liked those headphones looks at a speaker",
    ("visitor", "porch-speaker"): "A new shopper looks at the same speaker",
    ("u11", "cold-brew-jug"): "A jug that has facts and no reviews",
}


class Demo(BaseModel):
    workspace: Path
    triton: bool
    profile: GetProfileResponse
    explanations: list[Explanation]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"The demo keeps its data in ./{FOLDER}, and never touches your own workspace."


def run(args: argparse.Namespace) -> Demo:
    from rexha_backend.batch.sources import explanation_from, fields_of
    from rexha_backend.building import build
    from rexha_backend.sample import ingest_sample
    from rexha_backend.server.launcher import launch
    from rexha_client import Client

    folder = Path(args.workspace or FOLDER).expanduser()
    with _apart(folder) as workspace:
        download(workspace.settings)
        _say("1/3 Reading the sample catalogue.")
        ingest_sample(workspace)
        _say("2/3 Reading its reviews, and writing each item's highlights.")
        build(workspace)
        _say("3/3 Starting the server.")
        explanations = []
        with launch(workspace=workspace.path) as server, Client(server.address) as client:
            highlights = GetProfileResponse(**fields_of(client.profile(item_id=PROFILED)))
            for user_id, item_id in SCENES:
                response = client.explain(user_id, [item_id], timeout=120)
                if response.errors:
                    raise RexhaError(f"The server could not explain {item_id}: {response.errors[0].message}")
                explanations.append(explanation_from(response.explanations[0]))
    triton = server.triton_address is not None
    return Demo(workspace=folder, triton=triton, profile=highlights, explanations=explanations)


def download(settings: Settings) -> None:
    """Say what is missing, and then fetch it all, so that no later step stops for a download."""
    from huggingface_hub import try_to_load_from_cache

    from rexha_backend.hub import model_folder

    # The shipped adapters are over the default models, whichever others the settings name.
    sizes = {Settings.model_fields[name].default: size for name, size in MEGABYTES.items()}
    sizes[shipped("writer").base] = WRITER_MEGABYTES
    named = [getattr(settings, name) for name in MEGABYTES]
    chosen = [model for model in named if not Path(model).expanduser().is_dir()]
    missing = [model for model in sizes if not try_to_load_from_cache(model, "model.safetensors")]
    if missing:
        number = ("one model", "two models", "three models", "four models")[len(missing) - 1]
        total = sum(sizes[model] for model in missing)
        _say(f"Downloading {number} from Hugging Face, about {total} MB, once:")
        for model in missing:
            _say(f"  {model} ({sizes[model]} MB)")
    if others := [model for model in chosen if model not in sizes]:
        _say(f"Your settings also name {', '.join(others)}, which will be downloaded if need be.")
    for model in (*missing, *others):
        model_folder(model)


@contextmanager
def _apart(folder: Path) -> Iterator[Workspace]:
    """A workspace that the caller's settings cannot point at their own database, index or broker."""
    if folder.exists() and not (folder / MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} holds other data. Give the demo a new folder with --workspace.")
    kept = load_settings().model_dump(include=KEPT_SETTINGS, exclude_unset=True, mode="json")
    kept = {name: Path(v).resolve() if Path(str(v)).exists() else v for name, v in kept.items()}
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / MARKER).touch()
    callers = {name: os.environ.pop(name) for name in list(os.environ) if name.upper().startswith("REXHA_")}
    ours = {f"REXHA_{name.upper()}": str(value) for name, value in kept.items()}
    os.environ.update(ours)
    try:
        with chdir(folder):  # away from the caller's rexha.toml
            yield Workspace(load_settings(workspace=Path.cwd()))
    finally:
        for name in ours:
            del os.environ[name]
        os.environ.update(callers)


def _say(step: str) -> None:
    print(step, file=sys.stderr, flush=True)


def render(demo: Demo) -> str:
    server = "Triton" if demo.triton else "the stages in process, since Triton is not installed"
    top = demo.profile.model_copy(update={"highlights": demo.profile.highlights[:PRINTED_HIGHLIGHTS]})
    parts = [
        f"A model-written sample catalogue, served by {server}.",
        f"What the reviews say ({PROFILED})\n{textwrap.indent(profile.render(top), '  ')}",
    ]
    for explanation in demo.explanations:
        pair = explanation.user_id, explanation.item_id
        parts.append(
            f"{SCENES[pair]} ({', '.join(pair)})\n{textwrap.indent(explain.render(explanation), '  ')}"
        )
    here, rexha = f"--workspace {shlex.quote(str(demo.workspace))}", _as_typed()
    parts.append(
        "Try next:\n"
        f"  {rexha} explain u16 midnight-roast {here}\n"
        f"  {rexha} profile --item commuter-mug {here}\n"
        f"  {rexha} serve {here}\n"
        f"  {rexha} ingest YOUR_REVIEWS.csv --dry-run"
    )
    return "\n\n".join(parts)


def _as_typed() -> str:
    """`make demo` runs the command from a virtual environment that is not on PATH."""
    if Path(sys.argv[0]).name == "rexha" and not shutil.which("rexha"):
        return shlex.quote(sys.argv[0])
    return "rexha"
