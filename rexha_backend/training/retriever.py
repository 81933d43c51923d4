"""`rexha train retriever`: fine-tune the sentence encoder for the profile query."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from rexha_backend.building import build, hold_out, snapshot
from rexha_backend.errors import NotReady
from rexha_backend.hub import model_folder
from rexha_backend.lookup.catalogue import Catalogue, profile_text
from rexha_backend.lookup.pair import Pair
from rexha_backend.retrieval.encoder import Encoder, unit
from rexha_backend.store.database import batched
from rexha_backend.store.targets import review_targets
from rexha_backend.training.contrastive import PairEncoder, Triple, fit
from rexha_backend.training.start import check_limits, only_trainer
from rexha_backend.types import Query
from rexha_backend.versions import ENCODER_FOLDER, active_version, find_version, new_version
from rexha_backend.workspace import Workspace

DEFAULT_MINUTES = 10.0
PAIRS_A_MINUTE = 1000  # more than can be trained on would only thin the snapshot
PAIRS_PER_USER = 2
MIN_PAIRS = 20
VALIDATION_SHARE, MAX_VALIDATION = 0.1, 128
TEST_SHARE, MAX_TEST = 0.2, 500
RECALL_AT = 8


class RetrieverReport(BaseModel):
    model_version: str = Field(description="The active version: a new one, unless validation never improved.")
    previous_version: str
    training_pairs: int
    validation_pairs: int
    test_pairs: int
    steps: int
    validation_losses: list[float] = Field(description="The first is the untrained encoder's.")
    recall_before: float = Field(description="How often a pair's review is in the top 8 of the test reviews.")
    recall_after: float
    notes: list[str] = []


def train_retriever(
    workspace: Workspace, minutes: float | None = None, max_pairs: int | None = None
) -> RetrieverReport:
    """Train for at most `minutes`, then embed and index every review under a new, active version."""
    check_limits(minutes, max_pairs)
    minutes = minutes or DEFAULT_MINUTES
    previous, settings = active_version(workspace), workspace.settings
    with only_trainer(workspace):
        triples = make_triples(workspace, max_pairs or int(max(minutes, 1) * PAIRS_A_MINUTE))
        num_test = min(int(TEST_SHARE * len(triples)), MAX_TEST)
        num_held = num_test + min(int(VALIDATION_SHARE * len(triples)), MAX_VALIDATION)
        test, validation, training = triples[:num_test], triples[num_test:num_held], triples[num_held:]

        encoder = Encoder(previous.encoder, settings)
        before = after = recall(encoder, test)
        model = PairEncoder(model_folder(previous.encoder), encoder.longest)
        steps, losses = fit(model, training, validation, settings, 60 * minutes)
        version_id, notes = previous.id, ["Validation never improved, so the encoder is unchanged."]
        if min(losses) < losses[0]:
            with new_version(workspace, active_version(workspace), encoder=previous.base_encoder) as staging:
                model.save(staging / ENCODER_FOLDER)
            version_id = staging.name
            after = recall(Encoder(find_version(workspace, version_id).encoder, settings), test)
            build(workspace, version_id=version_id)
            notes = [] if settings.query == "profile" else ['Set query = "profile" to use what was trained.']
    return RetrieverReport(
        model_version=version_id,
        previous_version=previous.id,
        training_pairs=len(training),
        validation_pairs=len(validation),
        test_pairs=len(test),
        steps=steps,
        validation_losses=losses,
        recall_before=before,
        recall_after=after,
        notes=notes,
    )


def make_triples(workspace: Workspace, limit: int) -> list[Triple]:
    """Review summaries in a seeded random order, each with profiles that were built without any of them."""
    with workspace.store.read() as conn:
        pairs = hold_out(conn, limit, temporal=False, per_user=PAIRS_PER_USER, seed=workspace.settings.seed)
        wanted = set(pairs)
        targets = review_targets(conn, {user for user, _ in pairs})
        found = {each.pair: each for each in targets if each.answer and each.pair in wanted}
    pairs = [pair for pair in pairs if pair in found]
    _require(len(pairs))
    triples = []
    folder: Path = workspace.path / "training" / "retriever"
    try:
        copy = snapshot(workspace, pairs, folder, keep_model=True)
        copy.settings = copy.settings.model_copy(update={"retrieved_opinions": 0})
        with closing(copy.store), closing(Catalogue(copy)) as catalogue:
            for part in batched((found[pair] for pair in pairs), 256):
                queries = [Query.of(user_id=each.user_id, item_id=each.item_id) for each in part]
                for target, pair in zip(part, catalogue.lookup(queries), strict=True):
                    if isinstance(pair, Pair) and pair.user and pair.user.text and profile_text(pair.item):
                        triples.append(Triple(pair.user.text, profile_text(pair.item), target.answer))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _require(len(triples))
    return triples


def _require(num_pairs: int) -> None:
    if num_pairs < MIN_PAIRS:
        raise NotReady(
            f"Training the retriever needs {MIN_PAIRS} reviews whose author and item have other reviews too, "
            f"and found {num_pairs}."
        )


def recall(encoder: Encoder, triples: Sequence[Triple]) -> float:
    """The share of profile queries that rank their own review in the top few of all of these reviews."""
    of_users, of_items, opinions = (encoder.encode(texts) for texts in zip(*triples, strict=True))
    scores = unit(of_users + of_items) @ opinions.T
    return float(np.mean((scores > scores.diagonal()[:, None]).sum(axis=1) < RECALL_AT))
