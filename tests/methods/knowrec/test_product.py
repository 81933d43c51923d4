"""KnowRec through training, the Python API, Triton, the server and erasure."""

import json

import pytest
from tritonclient.grpc import InferenceServerClient

from rexha.v1 import explainer_pb2 as pb
from rexha_backend import writes
from rexha_backend.batch.sources import explanation_from
from rexha_backend.building import build
from rexha_backend.building.models import delete_version
from rexha_backend.errors import InvalidInput, NotReady
from rexha_backend.explain.explainer import Explainer
from rexha_backend.methods.knowrec.card import FILE
from rexha_backend.plugins.blocklist import update_blocks
from rexha_backend.privacy.erasure import erase
from rexha_backend.server.launcher import launch
from rexha_backend.training.knowrec import train_knowrec
from rexha_backend.types import Explanation, Query
from rexha_backend.versions import activate, active_version, new_version
from rexha_client import Client
from tests.calls import strings
from tests.methods.knowrec.tiny import chairs

NEW = chairs()[50:]
LOVED = chairs()[1]
KIN = next(row for row in NEW if row["designer"] == LOVED["designer"])


def explain(workspace, user, row, **options):
    with Explainer(workspace) as explainer:
        return explainer.explain(user, row["item_id"], **options)


def quotes(explanation):
    return {explanation.evidence[n].quote for claim in explanation.claims for n in claim.evidence}


def test_without_a_model_an_item_gets_a_plain_sentence_and_its_link(untrained):
    explanation = explain(untrained, "fan", KIN)
    assert (explanation.source, explanation.method, explanation.personalised) == (
        "extractive",
        "rexha",
        True,
    )
    assert f"made by {KIN['maker']}" in explanation.text
    assert explanation.text.endswith(
        f"It has the same designer as Roost, which you rated highly: {KIN['designer']}."
    )
    assert {"rated 5 out of 5", f"designer: {KIN['designer']}", "title: Roost"} <= quotes(explanation)
    assert "Roost," not in explain(untrained, "fan", KIN, personalise=False).text
    assert explain(untrained, "fan", KIN, method="knowrec").text.endswith(
        f"Like Roost, which you rated highly, it is designed by {KIN['designer']}."
    )


def test_new_items_get_the_models_words_less_its_inventions(trained):
    with Explainer(trained) as explainer:
        answers = [explainer.explain("", row["item_id"]) for row in NEW]
    assert sum(answer.source == "generated" for answer in answers) >= 8
    whole = 0
    for row, answer in zip(NEW, answers, strict=True):
        assert "Danish" not in answer.text and "1999" not in answer.text
        assert quotes(answer) <= {f"{name}: {value}" for name, value in row.items()}
        whole += answer.text.endswith(
            f"{row['material']} chair designed by {row['designer']} and made by {row['maker']}."
        )
    assert whole >= 5


def test_a_new_items_rating_follows_its_facts_and_the_shoppers_bias(trained):
    oak, steel = (next(row for row in NEW if row["material"] == name) for name in ("oak", "steel"))
    best, worse, strict = (
        explain(trained, *pair) for pair in (("kind", oak), ("kind", steel), ("strict", oak))
    )
    assert best.predicted_rating > worse.predicted_rating + 0.5
    assert best.predicted_rating > strict.predicted_rating + 0.5
    assert best.fit == "unknown"


def test_a_card_of_release_0_2_0_still_rates_and_describes(own):
    file = active_version(own).knowrec / FILE
    card = json.loads(file.read_bytes())
    del card["spread"]
    cues = {"designed by": "designer", "made by": "maker"}
    card["lexicon"] = {"kinds": ["chair"], "cues": cues, "modifiers": ["material"], "aliases": {}}
    file.write_text(json.dumps(card))
    explanation = explain(own, "kind", KIN)
    assert explanation.source == "generated" and f"made by {KIN['maker']}" in explanation.text
    assert explanation.predicted_rating > explain(own, "strict", KIN).predicted_rating + 0.5


def test_auto_prefers_reviews_and_either_method_can_be_forced(trained):
    reviewed = chairs()[2]
    assert explain(trained, "kind", reviewed).method == "rexha"
    assert explain(trained, "kind", reviewed, method="knowrec").method == "knowrec"
    assert explain(trained, "kind", NEW[0], method="rexha").method == "rexha"
    assert len(explain(trained, "fan", KIN, max_length=60).text) <= 60


def test_a_fact_follows_a_lone_opinion(untrained):
    explanation = explain(untrained, "", chairs()[2], interests=(chairs()[2]["material"],))
    assert "comfortable" in explanation.text
    assert explanation.text.endswith(f"It is made of {chairs()[2]['material']}.")
    assert [evidence.kind for evidence in explanation.evidence] == ["review", "fact"]


def test_blocked_and_deleted_facts_leave_the_text(own):
    update_blocks(own.store, {"word": [KIN["maker"]]}, {})
    assert (text := explain(own, "fan", KIN).text) and KIN["maker"] not in text
    with Explainer(own) as explainer:
        before = explainer.context.catalogue.revisions([Query(user_id="fan", item_id=KIN["item_id"])])
        writes.delete(own, facts=[(LOVED["item_id"], "designer", "")])
        assert explainer.context.catalogue.revisions([Query(user_id="fan", item_id=KIN["item_id"])]) != before
        assert "same designer" not in explainer.explain("fan", KIN["item_id"]).text


def test_an_erased_rating_links_nothing_and_the_receipt_names_the_weights(own):
    assert explain(own, "fan", KIN).personalised
    receipt = erase(own, "review", "loved")
    assert not explain(own, "fan", KIN).personalised
    assert "KnowRec" in receipt.trained_weights[-1] and "rexha train knowrec" in receipt.retrain


def test_later_versions_keep_the_model(own):
    holder = active_version(own)
    with new_version(own, holder) as staging:
        pass
    assert activate(own, staging.name).knowrec == holder.knowrec
    with pytest.raises(InvalidInput, match="also use"):
        delete_version(own, holder.id)


def test_training_needs_descriptions_and_a_bart(workspace, untrained, tiny_bart, tiny_llama):
    writes.put(workspace, facts=[{"item_id": "a", "relation": "maker", "value": "Norda"}])
    build(workspace)
    for model, error, words in ((tiny_bart, NotReady, "a description"), (tiny_llama, InvalidInput, "BART")):
        workspace.settings.knowrec_model = str(model)
        with pytest.raises(error, match=words):
            train_knowrec(workspace)


def test_triton_and_the_server_give_what_the_python_api_does(own):
    ids = [row["item_id"] for row in (*NEW, chairs()[2])]
    with Explainer(own) as explainer:
        expected = [explainer.explain("fan", item_id) for item_id in ids]
        forced = explainer.explain("fan", ids[-1], method="knowrec")
    with (
        launch(**dict(own.settings) | {"worker": False, "port": 0}) as server,
        Client(server.address, timeout=120) as client,
        InferenceServerClient(server.triton_address) as triton,
    ):
        for _ in ("generated", "cached"):
            assert list(map(explanation_from, client.explain("fan", ids).explanations)) == expected
        assert (
            explanation_from(client.explain("fan", ids[-1:], pb.Options(method="knowrec")).explanations[0])
            == forced
        )
        for item_id, explanation in list(zip(ids, expected, strict=True))[-3:]:
            result = triton.infer("rexha", strings(user_id="fan", item_id=item_id))
            assert Explanation.model_validate_json(result.as_numpy("explanation").item()) == explanation
