from contextlib import closing

import numpy as np
import pytest

from rexha_backend.building import build
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings
from rexha_backend.training import retriever
from rexha_backend.training.contrastive import PairEncoder, Triple, fit
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace
from tests.building.shop import PARTS, PLACES, fill, write_review
from tests.changes import with_settings
from tests.retrieval.tiny import write_bert


@pytest.fixture
def settings(tmp_path):
    write_bert(tmp_path / "bert", "bert", pooling="mean_tokens")
    folders = {"workspace": tmp_path / "shop", "cache": tmp_path / "cache", "encoder": str(tmp_path / "bert")}
    return load_settings(**folders, summariser="extractive", retriever_learning_rate=3e-3, epochs=12)


def test_training_is_seeded_and_serves_as_it_was_trained(settings, tmp_path):
    triples = [Triple(place, "gadget", part) for place, part in zip(PLACES, PARTS, strict=True)]
    models = [PairEncoder(tmp_path / "bert", 64) for _ in range(2)]
    first, second = (fit(model, triples, triples, settings, 600) for model in models)
    assert first == second
    assert first[1][-1] < first[1][0] / 2
    models[0].save(tmp_path / "tuned")
    served = Encoder(tmp_path / "tuned", settings).encode(PARTS)
    np.testing.assert_allclose(served, models[0].embed(PARTS).detach(), atol=0.05)


def test_a_trained_retriever_is_a_new_version_with_its_own_collection(settings, monkeypatch):
    workspace = Workspace(settings)
    fill(workspace, shoppers=40)
    for user in range(1, 41):  # a taste that can be learnt, with a number that tells the reviews apart
        for step in range(4):
            text = f"The {PARTS[user % 11]} is sturdy after {10 * user + step} days."
            write_review(workspace, 10 * user + step, user, 1 + (user + step) % 6, text)
    build(workspace)
    before, seen = active_version(workspace), []

    def recording_fit(model, training, validation, *rest):
        seen.extend([*training, *validation])
        return fit(model, training, validation, *rest)

    monkeypatch.setattr(retriever, "fit", recording_fit)
    with closing(Catalogue(with_settings(workspace, retrieval_steers=True))) as catalogue:
        report = retriever.train_retriever(workspace)
        [pair] = catalogue.lookup([Query(user_id="u1", item_id="i1")])
    assert pair.version.id == report.model_version != before.id
    assert pair.version.collection != before.collection and pair.retrieved
    assert report.recall_after > report.recall_before
    profiles = " ".join(triple.user + triple.item for triple in seen)
    assert "days" in profiles and not any(triple.opinion in profiles for triple in seen)
    assert not (workspace.path / "training/retriever").exists()


def test_bad_requests_are_refused(settings):
    workspace = Workspace(settings)
    fill(workspace, shoppers=3)
    build(workspace)
    with pytest.raises(NotReady, match="needs 20 reviews"):
        retriever.train_retriever(workspace)
    with pytest.raises(InvalidInput):
        retriever.train_retriever(workspace, float("nan"))
