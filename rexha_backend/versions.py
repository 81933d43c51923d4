"""Model versions: folders that pin the graph, projector, language model, encoder and index together."""

import logging
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from rexha_backend.adapters import shipped
from rexha_backend.errors import NotFound, NotReady
from rexha_backend.settings import ModelSettings, RuntimeSettings
from rexha_backend.types import Record
from rexha_backend.workspace import Workspace

GRAPH_FILE = "graph.safetensors"
PROJECTOR_FILE = "projector.safetensors"
LLM_FOLDER = "llm"
ENCODER_FOLDER = "encoder"
KNOWREC_FOLDER = "knowrec"
PROMPT_RECIPE = 6  # rises whenever the grounded prompt or the generator's adapter changes
_MANIFEST = "version.json"


class ModelVersion(Record):
    """Only `graph_file` changes after publishing: `build` replaces it to add users and items."""

    id: str
    path: Path
    created: float = Field(description="Seconds since 1970.")
    base_llm: str = Field(description="The `llm` setting that this version was made from.")
    base_encoder: str = Field(description="The `encoder` setting that this version was made from.")
    tuned_llm: str | None = Field(None, description="The version whose folder holds a fine-tuned LLM.")
    tuned_encoder: str | None = Field(None, description="The same, for a fine-tuned encoder.")
    tuned_knowrec: str | None = Field(None, description="The same, for KnowRec.")
    prompt: Literal["grounded", "paper"]
    collection: str = Field(description="The Milvus collection that holds this encoder's vectors.")
    trained: bool = Field(False, description="The explainer has been trained.")
    prompt_recipe: int = Field(1, description="The form of the grounded prompt that it was trained on.")
    common_ids: tuple[int, ...] = Field((), description="Tokens that many of its targets held.")
    opening: str | None = Field(None, description="What its targets usually said before the item's name.")
    graph_edges: int = Field(0, description="Interactions that the graph was trained on.")
    reserved: tuple[tuple[int, int], ...] = Field((), description="Pairs of keys that training never saw.")
    graph_supplied: bool = Field(False, description="The embeddings are the user's own.")

    @property
    def outdated(self) -> bool:
        """Its explainer was trained on a prompt that is no longer used, so it serves as if untrained."""
        return self.trained and self.prompt == "grounded" and self.prompt_recipe != PROMPT_RECIPE

    @property
    def llm(self) -> str:
        """The hub id or folder of the tokenizer and the architecture. `served_llm` has the weights."""
        if self.tuned_llm and not self.outdated:
            return str(self.path.parent / self.tuned_llm / LLM_FOLDER)
        return self.base_llm

    def served_llm(self, settings: RuntimeSettings) -> str:
        """The hub id or folder that an engine loads."""
        return with_adapter(self.llm, self.prompt, settings)

    @property
    def llm_key(self) -> str:
        """Names the weights of `served_llm`, and survives moving the workspace."""
        if has_adapter(self.llm, self.prompt):
            return f"{self.llm} {shipped('generator').digest}"
        return self.tuned_llm if self.tuned_llm and not self.outdated else self.base_llm

    @property
    def knows_notes(self) -> bool:
        """Its language model has been taught the grounded prompt, and so needs no examples."""
        return has_adapter(self.llm, self.prompt) or (self.trained and not self.outdated)

    @property
    def encoder(self) -> str:
        """The hub id or folder to load."""
        if self.tuned_encoder:
            return str(self.path.parent / self.tuned_encoder / ENCODER_FOLDER)
        return self.base_encoder

    @property
    def encoder_key(self) -> str:
        """The encoder's name in the `vectors` table. Unlike `encoder`, it survives moving the workspace."""
        return f"tuned:{self.tuned_encoder}" if self.tuned_encoder else self.base_encoder

    @property
    def knowrec(self) -> Path | None:
        return self.path.parent / self.tuned_knowrec / KNOWREC_FOLDER if self.tuned_knowrec else None

    @property
    def graph_file(self) -> Path:
        return self.path / GRAPH_FILE

    @property
    def projector_file(self) -> Path | None:
        file = self.path / PROJECTOR_FILE
        return file if file.exists() else None

    def differences(self, settings: ModelSettings) -> dict[str, str]:
        """What this version pins, for each setting that asks for something else."""
        pinned = {"llm": self.base_llm, "encoder": self.base_encoder, "prompt": self.prompt}
        return {name: value for name, value in pinned.items() if getattr(settings, name) != value}


def has_adapter(llm: str, prompt: str) -> bool:
    return prompt == "grounded" and llm == shipped("generator").base


def with_adapter(llm: str, prompt: str, settings: RuntimeSettings) -> str:
    """The model, with the shipped generator's adapter if that was made for it."""
    return str(shipped("generator").merged(settings)) if has_adapter(llm, prompt) else llm


def versions_folder(workspace: Workspace) -> Path:
    return workspace.path / "versions"


@lru_cache(maxsize=64)
def _load(folder: Path) -> ModelVersion:
    stored = ModelVersion.model_validate_json((folder / _MANIFEST).read_text())
    return stored.model_copy(update={"path": folder})


def current_version(workspace: Workspace) -> ModelVersion | None:
    """The active version, or None before the first build."""
    folder = versions_folder(workspace)
    try:
        return _load(folder / (folder / "active").read_text().strip())
    except FileNotFoundError:
        return None


@lru_cache(maxsize=64)
def _warn_once(name: str, pinned: str, version_id: str) -> None:
    logging.getLogger(__name__).warning(
        "The `%s` setting is not in effect: model version %s uses %s. Run `rexha build`.",
        *(name, version_id, pinned),
    )


def active_version(workspace: Workspace) -> ModelVersion:
    """The version that explanations use. Costs one small file read."""
    version = current_version(workspace)
    if version is None:
        raise NotReady("This workspace has not been built. Run `rexha ingest`, then `rexha build`.")
    for name, pinned in version.differences(workspace.settings).items():
        if name in workspace.settings.model_fields_set:
            _warn_once(name, pinned, version.id)
    return version


def list_versions(workspace: Workspace) -> list[ModelVersion]:
    """Every published version, oldest first."""
    manifests = versions_folder(workspace).glob(f"*/{_MANIFEST}")
    return sorted((_load(file.parent) for file in manifests), key=lambda version: version.created)


def find_version(workspace: Workspace, version_id: str) -> ModelVersion:
    for version in list_versions(workspace):
        if version.id == version_id:
            return version
    raise NotFound(f"There is no model version {version_id[:40]!r}. `rexha versions` lists them.")


def activate(workspace: Workspace, version_id: str) -> ModelVersion:
    """Switch at once. `build(workspace, version_id=...)` first updates the version's graph and index."""
    version = find_version(workspace, version_id)
    pointer = versions_folder(workspace) / f".active-{secrets.token_hex(4)}"
    pointer.write_text(version.id)
    pointer.replace(pointer.with_name("active"))
    return version


@contextmanager
def new_version(workspace: Workspace, base: ModelVersion | None, **changes: Any) -> Iterator[Path]:
    """Give a staging folder, named after the new version's id, and publish it without activating it.

    Write any of GRAPH_FILE, PROJECTOR_FILE and the three model folders there; the rest comes from
    `base`. `changes` holds fields of ModelVersion, or `llm` and `encoder` to name a model to use as it is.
    """
    version_id = secrets.token_hex(4)
    staging = versions_folder(workspace) / ".staging" / version_id
    staging.mkdir(parents=True)
    try:
        yield staging
        version = _describe(workspace.settings, base, staging, changes)
        if base and not (staging / GRAPH_FILE).exists():
            shutil.copy(base.graph_file, staging)
            # A projector means something only between the graph and the model that it was trained with.
            same_llm = (version.base_llm, version.tuned_llm) == (base.base_llm, base.tuned_llm)
            if base.projector_file and same_llm and not (staging / PROJECTOR_FILE).exists():
                shutil.copy(base.projector_file, staging)
        (staging / _MANIFEST).write_text(version.model_dump_json(indent=2))
        staging.rename(versions_folder(workspace) / version_id)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _describe(
    settings: ModelSettings, base: ModelVersion | None, staging: Path, changes: dict[str, Any]
) -> ModelVersion:
    fields: dict[str, Any] = base.model_dump() if base else {"prompt": settings.prompt}
    for model in (LLM_FOLDER, ENCODER_FOLDER):
        named = changes.pop(model, None)
        tuned = staging.name if (staging / model).is_dir() else None
        if named or tuned or not base:
            fields |= {f"base_{model}": named or getattr(settings, model), f"tuned_{model}": tuned}
    if (
        not base
        or fields["tuned_encoder"] != base.tuned_encoder
        or fields["base_encoder"] != base.base_encoder
    ):
        fields["collection"] = f"reviews_{staging.name}"
    if (staging / KNOWREC_FOLDER).is_dir():
        fields["tuned_knowrec"] = staging.name
    fields |= changes | {"id": staging.name, "path": Path(), "created": time.time()}
    return ModelVersion(**fields)
