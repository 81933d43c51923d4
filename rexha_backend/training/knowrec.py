"""`rexha train knowrec`: from items with facts and descriptions to a new, active model version."""

import math
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from accelerate import Accelerator
from pydantic import BaseModel, Field
from torch import Tensor, nn

from rexha_backend.building import build
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.hub import model_folder
from rexha_backend.methods.knowrec.biases import MAX_ITEMS, learn_biases
from rexha_backend.methods.knowrec.card import Card
from rexha_backend.methods.knowrec.engine import KnowRecEngine
from rexha_backend.methods.knowrec.examples import Examples, RatedExample
from rexha_backend.methods.knowrec.lexicon import learn_lexicon
from rexha_backend.methods.knowrec.model import KnowRec
from rexha_backend.methods.knowrec.prominence import learn_prominence
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.settings import RuntimeSettings
from rexha_backend.store.relations import learn_summaries
from rexha_backend.training.checkpoint import Run
from rexha_backend.training.knowrec_rating import fit_rating
from rexha_backend.training.loop import fit, token_losses
from rexha_backend.training.precision import fastest_dtype, products_in
from rexha_backend.training.start import check_limits, claim_folder, only_trainer, prepare_torch
from rexha_backend.versions import KNOWREC_FOLDER, active_version, find_version, new_version
from rexha_backend.workspace import Workspace

CPU_MINUTES, GPU_MINUTES = 30.0, 24 * 60.0
CPU_PAIRS_A_MINUTE, GPU_PAIRS_A_MINUTE = 400, 10_000
MAX_PAIRS = 500_000
MIN_ITEMS = 4
VALIDATION_SHARE, MAX_VALIDATION = 0.05, 200
BATCH_SIZE = 4


class KnowRecReport(BaseModel):
    model_version: str
    previous_version: str = Field(description="`rexha versions` can switch back to it.")
    training_items: int
    validation_items: int
    wordings: dict[str, list[str]] = Field(
        description="By relation, the learnt frames that may state its values."
    )
    run: Run


def train_knowrec(
    workspace: Workspace, minutes: float | None = None, max_pairs: int | None = None
) -> KnowRecReport:
    """The same call resumes an interrupted run."""
    check_limits(minutes, max_pairs)
    previous, settings = active_version(workspace), workspace.settings
    accelerator = Accelerator(mixed_precision="no")
    if accelerator.num_processes > 1:
        raise InvalidInput("KnowRec trains in one process. Run it without `accelerate launch`.")
    on_cpu = accelerator.device.type == "cpu"
    minutes = minutes or (CPU_MINUTES if on_cpu else GPU_MINUTES)
    affordable = int(max(minutes, 1) * (CPU_PAIRS_A_MINUTE if on_cpu else GPU_PAIRS_A_MINUTE))
    max_pairs = max_pairs or min(affordable, MAX_PAIRS)
    folder, source = workspace.path / "training" / "knowrec", model_folder(settings.knowrec_model)
    with only_trainer(workspace):
        claim_folder(workspace, folder, minutes, max_pairs)
        prepare_torch(settings)
        model = KnowRec(source, settings.graph_attention)
        with workspace.store.read() as conn:
            maker = Examples(conn, model.inputs, settings)
            described = maker.items(max(max_pairs, MIN_ITEMS), described=True)
            if len(described) < MIN_ITEMS:
                raise NotReady(
                    f"KnowRec learns from items with both facts and a description. It needs {MIN_ITEMS}, "
                    f"and found {len(described)}. Ingest them with --items and --facts."
                )
            held = min(math.ceil(VALIDATION_SHARE * len(described)), MAX_VALIDATION)
            validation, training = described[:held], described[held:]
            rounds = min(settings.knowrec_epochs, math.ceil(max_pairs / len(training)))
            others = maker.items(max(MAX_ITEMS - len(training), 0), described=False)
            rated = [item for item in (*described, *others) if item.surprises][:MAX_ITEMS]
            biases, missed = learn_biases([(item.facts, item.surprises) for item in rated])
            catalogue = [item.described for item in described]
            lexicon = learn_lexicon(catalogue)
            card = Card(
                purchases=settings.purchases,
                lexicon=lexicon,
                biases=biases,
                prominence=learn_prominence(catalogue, lexicon.aliases),
                spread=maker.spread(rated, biases),
                summaries=learn_summaries((item.description, item.title, item.facts) for item in described),
            )
            entails = Entailment(settings.verifier, settings).entails
            examples = maker.of(training, rounds, card, entails)[:max_pairs]
            checks = maker.of(validation, 1, card, entails)

        schedule = {"epochs": 1, "batch_size": BATCH_SIZE, "learning_rate": settings.knowrec_learning_rate}
        loss = partial(joint_loss, rating_weight=settings.rating_weight, device=accelerator.device)
        state = folder / "state.safetensors"
        run = fit(
            model,
            loss,
            examples,
            checks,
            settings.model_copy(update=schedule),
            60 * minutes,
            accelerator,
            state,
        )
        with workspace.store.read() as conn:
            fit_rating(model, rated, missed, card, Examples(conn, model.inputs, settings))

        with new_version(workspace, active_version(workspace)) as staging:
            _save(model, source, card, staging / KNOWREC_FOLDER)
        del model
        accelerator.free_memory()
        _export(workspace, staging.name, settings)
        build(workspace, version_id=staging.name)
        shutil.rmtree(folder)
    return KnowRecReport(
        model_version=staging.name,
        previous_version=previous.id,
        training_items=len(training),
        validation_items=len(validation),
        wordings=card.lexicon.wordings(),
        run=run,
    )


def joint_loss(
    model: nn.Module, batch: Sequence[RatedExample], rating_weight: float, device: torch.device
) -> Tensor:
    """The mean negative log-likelihood of the tokens, plus the weighted mean squared error of the ratings."""
    targets = [example.target_ids for example in batch]
    with products_in(fastest_dtype(device), device):
        logits, ratings = model([example.input_ids for example in batch], targets)
    errors = [
        rating - each.surprise
        for rating, each in zip(ratings, batch, strict=True)
        if each.surprise is not None
    ]
    squared_error = sum(error**2 for error in errors)
    return token_losses(logits, targets).mean() + rating_weight * squared_error / max(len(errors), 1)


def _save(model: KnowRec, source: Path, card: Card, folder: Path) -> None:
    folder.mkdir()
    model.save(folder / "model.safetensors")
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(source / name, folder / name)
    card.save(folder)


def _export(workspace: Workspace, version_id: str, settings: RuntimeSettings) -> None:
    """So that a server switches to the version without waiting."""
    folder = find_version(workspace, version_id).knowrec
    assert folder
    KnowRecEngine(folder, settings)
