import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.retrieval import bert
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.settings import Settings
from tests.retrieval.tiny import write_bert

TEXTS = [
    "The clip is strong.",
    "The clip is weak.",
    "I use it on stage every night, and in three long years on the road it has never once let me down badly.",
    "These tokens are more than one strip of keys. " * 5,
    "",
]


@pytest.fixture(scope="module")
def encoder() -> Encoder:
    return Encoder(Settings().encoder, Settings())


@pytest.fixture(scope="module")
def entailment() -> Entailment:
    return Entailment(Settings().verifier, Settings())


def forward(model, folder, *texts):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    encoding = tokenizer.encode(*texts)
    segments = (
        {"token_type_ids": torch.tensor([encoding.type_ids])}
        if model.config.model_type in ("bert", "roberta")
        else {}
    )
    with torch.no_grad():
        return model(input_ids=torch.tensor([encoding.ids]), **segments)[0][0]


@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize(
    ("family", "pooling"),
    [
        ("bert", "cls_token"),
        ("bert", None),
        ("roberta", "mean_tokens"),
        ("distilbert", None),
        ("mpnet", None),
        ("deberta-v2", None),
        ("deberta-v2", "cls_token"),
    ],
)
def test_encoder_matches_transformers(tmp_path, monkeypatch, family, pooling, int8):
    monkeypatch.setattr(bert, "has_cuda", lambda: not int8)  # a GPU's graph also runs on a CPU
    model = write_bert(tmp_path / "model", family, pooling=pooling)
    found = Encoder(tmp_path / "model", Settings(cache=tmp_path / "cache")).encode(TEXTS)
    for text, vector in zip(TEXTS, found, strict=True):
        hidden = forward(model, tmp_path / "model", text)
        expected = hidden[0] if pooling == "cls_token" else hidden.mean(0)
        np.testing.assert_allclose(vector, expected / expected.norm(), atol=0.02 if int8 else 5e-4)


@pytest.mark.parametrize("int8", [True, False])
@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "deberta-v2"])
def test_entailment_matches_transformers(tmp_path, monkeypatch, family, int8):
    monkeypatch.setattr(bert, "has_cuda", lambda: not int8)
    model = write_bert(tmp_path / "model", family, classifier=True)
    pairs = [(TEXTS[0], TEXTS[1]), (TEXTS[2], TEXTS[0])]
    found = Entailment(tmp_path / "model", Settings(cache=tmp_path / "cache")).score(pairs)
    expected = [forward(model, tmp_path / "model", *pair).softmax(0)[1] for pair in pairs]
    np.testing.assert_allclose(found, expected, atol=0.02 if int8 else 1e-3)


def test_similar_texts_have_similar_vectors(encoder):
    query, near, far = encoder.encode(
        ["It stays in tune.", "The tuning is stable.", "Creamy vanilla flavour."]
    )
    assert query @ near > 0.4 > 0.2 > query @ far


@settings(max_examples=15)
@given(st.lists(st.sampled_from(TEXTS) | st.text(max_size=30), min_size=1, max_size=6))
def test_a_vector_does_not_depend_on_its_batch(encoder, texts):
    together = encoder.encode([*texts, *TEXTS])[: len(texts)]
    np.testing.assert_array_equal(together, [encoder.encode([text])[0] for text in texts])
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)


def test_odd_texts_are_encoded(encoder):
    assert encoder.encode([]).shape == (0, encoder.dimensions)
    huge, cut, marker, spelt, _ = encoder.encode(
        ["tone " * 10**6, "tone " * 300, "[SEP]", "[ sep ]", "\ud800"]
    )
    np.testing.assert_array_equal(huge, cut)
    np.testing.assert_array_equal(marker, spelt)


def test_entailment_tells_true_from_false_alone_or_in_a_batch(entailment):
    premise = "The clip is really strong and the display is bright."
    claims = ["The clip is strong.", "The clip is weak.", "The battery lasts long."]
    scores = entailment.score([(premise, claim) for claim in claims])
    assert scores[0] > 0.9 > 0.1 > max(scores[1:])
    assert scores.tolist() == [entailment.score([(premise, claim)])[0] for claim in claims]


def test_a_claim_is_never_judged_by_its_start_alone(entailment):
    start = "The clip is strong. " * 30
    assert entailment.score(
        [(start, start + "It cures colds."), (start * 50, TEXTS[0])]
    ).round().tolist() == [0, 1]
    assert entailment.score([]).shape == (0,)


def test_unsuitable_models_are_refused(tmp_path, tiny_llama):
    options = Settings(cache=tmp_path / "cache")
    with pytest.raises(InvalidInput, match="'llama' model"):
        Encoder(tiny_llama, options)
    with pytest.raises(InvalidInput, match="no label named 'entailment'"):
        Entailment(options.encoder, options)
    write_bert(tmp_path / "model", "bert", pooling="max_tokens")
    with pytest.raises(InvalidInput, match="must pool"):
        Encoder(tmp_path / "model", options)


def test_sizes_that_the_weights_contradict_are_refused(tmp_path):
    write_bert(tmp_path / "model", "bert")
    config = tmp_path / "model/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_attention_heads": 5}))
    with pytest.raises(InvalidInput, match="implies"):
        Encoder(tmp_path / "model", Settings(cache=tmp_path / "cache"))


def test_encoding_needs_no_torch(encoder):
    code = (
        "import sys; from rexha_backend.retrieval.encoder import Encoder;"
        "from rexha_backend.settings import Settings;"
        "Encoder(Settings().encoder, Settings()).encode(['a']);"
        "sys.exit(bool({'torch', 'transformers', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
