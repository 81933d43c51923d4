"""`rexha train explainer`: from a built workspace to a new, active model version."""

import shutil
from datetime import timedelta
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from pydantic import BaseModel, Field
from safetensors.torch import save_file

from rexha_backend.adapters import TOKENIZER_FILES
from rexha_backend.building import build, snapshot
from rexha_backend.errors import NotReady
from rexha_backend.evaluation.cases import reserved_pairs
from rexha_backend.graph import Embeddings
from rexha_backend.hub import model_folder
from rexha_backend.llm import open_generator
from rexha_backend.llm.checkpoint import Architecture
from rexha_backend.llm.example import Example, load_examples, save_examples
from rexha_backend.llm.tokens import Tokens
from rexha_backend.methods import DEFAULT, open_method
from rexha_backend.methods.paper.opening import usual_opening
from rexha_backend.progress import progress
from rexha_backend.training.checkpoint import Run
from rexha_backend.training.dataset import Targets, choose_targets
from rexha_backend.training.emphasis import rare_tokens, stressing_copies
from rexha_backend.training.loop import fit
from rexha_backend.training.model import ExplainerModel
from rexha_backend.training.precision import fastest_dtype
from rexha_backend.training.start import check_limits, claim_folder, only_trainer, prepare_torch
from rexha_backend.versions import (
    GRAPH_FILE,
    LLM_FOLDER,
    PROJECTOR_FILE,
    PROMPT_RECIPE,
    active_version,
    find_version,
    new_version,
    with_adapter,
)
from rexha_backend.workspace import Workspace

CPU_MINUTES, GPU_MINUTES = 15.0, 24 * 60.0
# More pairs than can be trained on would only thin the snapshot.
CPU_PAIRS_A_MINUTE, GPU_PAIRS_A_MINUTE = 300, 20_000
MIN_EXAMPLES = 8
VALIDATION_SHARE, MIN_VALIDATION, MAX_VALIDATION = 0.02, 4, 1000

EXAMPLES_FILE = "examples-4.safetensors"


class TrainReport(BaseModel):
    model_version: str
    previous_version: str = Field(description="`rexha versions` can switch back to it.")
    targets: str = Field(description="`references` or `reviews`.")
    training_examples: int
    validation_examples: int
    resumed: bool
    run: Run


def train_explainer(
    workspace: Workspace, minutes: float | None = None, max_pairs: int | None = None, reserve: bool = True
) -> TrainReport | None:
    """Fit the projector, and LoRA unless `lora_rank` is 0. The same call resumes an interrupted run.

    With `reserve`, some pairs are kept out of the targets and the graph, for `rexha evaluate`.
    Under `accelerate launch`, the first process prepares, publishes and reports; the others return None.
    """
    check_limits(minutes, max_pairs)
    previous = active_version(workspace)
    Architecture.read(model_folder(workspace.settings.llm))  # refuses a model that could not be served
    # The other processes wait while the first one builds the snapshot.
    patience = InitProcessGroupKwargs(timeout=timedelta(days=1))
    accelerator = Accelerator(mixed_precision="no", kwargs_handlers=[patience])
    on_cpu = accelerator.device.type == "cpu"
    minutes = minutes or (CPU_MINUTES if on_cpu else GPU_MINUTES)
    max_pairs = max_pairs or int(max(minutes, 1) * (CPU_PAIRS_A_MINUTE if on_cpu else GPU_PAIRS_A_MINUTE))
    folder = workspace.path / "training" / "explainer"
    if not accelerator.is_main_process:
        _train(workspace, folder, minutes, accelerator)
        return None

    with only_trainer(workspace):
        with workspace.store.read() as conn:
            reserved = reserved_pairs(conn, workspace.settings.seed) if reserve else []
            targets = choose_targets(conn, max_pairs, reserved, workspace.settings)
        resumed = _prepare(workspace, folder, targets, (minutes, accelerator.num_processes))
        model, run, training, validation = _train(workspace, folder, minutes, accelerator)
        version_id = _publish(workspace, model, folder / GRAPH_FILE, targets, training)
        del model
        accelerator.free_memory()
        # Opening the engine exports the model, so that a server switches to it without waiting.
        served = find_version(workspace, version_id).served_llm(workspace.settings)
        open_generator(served, workspace.settings).close()
        build(workspace, version_id=version_id)
        shutil.rmtree(folder)
    return TrainReport(
        model_version=version_id,
        previous_version=previous.id,
        targets=targets.source,
        training_examples=len(training),
        validation_examples=len(validation),
        resumed=resumed,
        run=run,
    )


def _prepare(workspace: Workspace, folder: Path, targets: Targets, options: object) -> bool:
    """Leave the examples and their graph in `folder`. Gives whether an earlier call had."""
    settings = workspace.settings
    _require(len(targets.rows))
    claim_folder(workspace, folder, targets.held_out, options)
    if (folder / EXAMPLES_FILE).exists():
        return True

    copy = snapshot(workspace, targets.held_out, folder / "snapshot")
    method, examples = open_method(DEFAULT, settings.prompt, settings), []
    with progress("Examples", unit="example") as bar:
        for example in method.examples(copy, targets.rows, Tokens(settings.llm)):
            if settings.lora_rank or example.embeddings is not None:
                examples.append(example)
            bar.update()
    shutil.copy(active_version(copy).graph_file, folder / GRAPH_FILE)
    copy.store.close()
    shutil.rmtree(copy.path)
    _require(len(examples))
    save_examples(examples, folder / "examples.partial")
    (folder / "examples.partial").replace(folder / EXAMPLES_FILE)
    return False


def _require(num_examples: int) -> None:
    if num_examples < MIN_EXAMPLES:
        raise NotReady(
            f"Training needs at least {MIN_EXAMPLES} examples, and found {num_examples}. "
            "It takes them from a fifth of the reviews with an author and text, or from supplied references. "
            "The grounded prompt needs written highlights, which `extractive` never gives."
        )


def _train(
    workspace: Workspace, folder: Path, minutes: float, accelerator: Accelerator
) -> tuple[ExplainerModel, Run, list[Example], list[Example]]:
    accelerator.wait_for_everyone()
    settings = workspace.settings
    examples = load_examples(folder / EXAMPLES_FILE)
    size = min(max(int(VALIDATION_SHARE * len(examples)), MIN_VALIDATION), MAX_VALIDATION)
    validation, training = examples[:size], examples[size:]

    prepare_torch(settings)
    dimensions = Embeddings.load(folder / GRAPH_FILE).dimensions
    start = model_folder(with_adapter(settings.llm, settings.prompt, settings))
    model = ExplainerModel(start, dimensions, settings, fastest_dtype(accelerator.device))
    loss = stressing_copies(training, model.vocab_size, settings.copy_weight)
    state = folder / "state.safetensors"
    run = fit(model, loss, training, validation, settings, 60 * minutes, accelerator, state)
    return model, run, training, validation


def _publish(
    workspace: Workspace, model: ExplainerModel, graph_file: Path, targets: Targets, training: list[Example]
) -> str:
    settings = workspace.settings
    common = np.flatnonzero(~rare_tokens(training, model.vocab_size)).tolist()
    changes = {"llm": settings.llm, "prompt": settings.prompt, "trained": True, "reserved": targets.reserved}
    changes["opening"] = usual_opening(targets.rows) if settings.prompt == "paper" else None
    with new_version(
        workspace, active_version(workspace), **changes, common_ids=common, prompt_recipe=PROMPT_RECIPE
    ) as staging:
        shutil.copy(graph_file, staging / GRAPH_FILE)
        save_file(model.projector.state_dict(), staging / PROJECTOR_FILE)
        if settings.lora_rank:
            # float16, because bfloat16's 8 bits would round away much of what LoRA adds.
            model.llm.to(torch.float16).merge_and_unload().save_pretrained(staging / LLM_FOLDER)
            for pattern in TOKENIZER_FILES:
                for file in model_folder(settings.llm).glob(pattern):
                    shutil.copyfile(file, staging / LLM_FOLDER / file.name)
    return staging.name
