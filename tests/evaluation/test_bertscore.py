import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import RobertaModel

from rexha_backend.errors import InvalidInput
from rexha_backend.evaluation.bertscore import BASELINE, BertScore
from rexha_backend.evaluation.scoring import measure
from rexha_backend.settings import load_settings

OUTPUTS = ["A sturdy clip.", "  Crème brûlée, rich and smooth under a crisp top. ", "Quiet."]
REFERENCES = ["The clip grips well on stage.", "Rich custard.", "Quiet."]


@pytest.fixture
def scorer(tiny_roberta, tmp_path) -> BertScore:
    return BertScore(load_settings(cache=tmp_path), str(tiny_roberta), layer=2)


def test_equals_the_definition_on_the_whole_model_text_by_text(scorer, tiny_roberta):
    model = RobertaModel.from_pretrained(tiny_roberta)
    tokenizer = Tokenizer.from_file(str(tiny_roberta / "tokenizer.json"))

    def vectors(text: str) -> torch.Tensor:
        ids = torch.tensor([tokenizer.encode(" " + text.strip()).ids])
        return model(ids, output_hidden_states=True).hidden_states[2][0].detach()

    def expected(output: str, reference: str) -> np.ndarray:
        cosines = torch.cosine_similarity(vectors(output)[:, None], vectors(reference)[None], dim=-1)
        precision, recall = cosines.amax(1)[1:-1].mean(), cosines.amax(0)[1:-1].mean()
        return (np.array([precision, recall, 2 / (1 / precision + 1 / recall)]) - BASELINE) / (1 - BASELINE)

    own = np.array([expected(*pair) for pair in zip(OUTPUTS, REFERENCES, strict=True)])
    other = [expected(*pair)[2] for pair in zip(OUTPUTS, np.roll(REFERENCES, -1), strict=True)]
    scores = scorer.score(OUTPUTS, REFERENCES)
    np.testing.assert_allclose(np.stack([scores.precision, scores.recall, scores.f1], 1), own, atol=2e-3)
    np.testing.assert_allclose(scores.specificity, own[:, 2] - other, atol=2e-3)


def test_bfloat16_agrees_closely_and_has_its_own_cache(scorer, tiny_roberta, tmp_path):
    quick = BertScore(load_settings(cache=tmp_path), str(tiny_roberta), layer=2, bfloat16=True)
    exact, rounded = (each.score(OUTPUTS, REFERENCES).f1 for each in (scorer, quick))
    assert 0 < abs(exact - rounded).max() < 0.02


def test_a_constant_has_no_specificity(scorer):
    assert scorer.score(["Nice."] * 3, REFERENCES).specificity.mean() == pytest.approx(0)


def test_the_most_central_text(scorer):
    assert (
        scorer.most_central(["Zzz?", "The clip grips.", "The clip grips!", "The clip grips."])
        == "The clip grips."
    )
    assert scorer.most_central([]) == ""


def test_cached_texts_need_no_model(scorer, tiny_roberta, tmp_path, monkeypatch):
    first = scorer.score(OUTPUTS, REFERENCES)
    monkeypatch.delattr(BertScore, "_forward")
    again = BertScore(load_settings(cache=tmp_path), str(tiny_roberta), layer=2).score(OUTPUTS, REFERENCES)
    assert np.array_equal(first.f1, again.f1)


def test_empty_overlong_and_unpaired_texts(scorer):
    assert scorer.score(["", "word " * 400], ["Quiet.", "word " * 500]).f1 == pytest.approx(
        [-4.925, 1], abs=2e-3
    )
    values = measure(["", "Quiet."], ["Quiet.", "Quiet."], scorer, None).values
    assert values["bertscore_f1"] == pytest.approx([0, 1], abs=2e-3) and values["answered"].tolist() == [0, 1]
    with pytest.raises(InvalidInput, match="Cannot pair"):
        scorer.score(["a"], [])


@pytest.mark.skipif(not os.environ.get("CHECK_BERTSCORE"), reason="downloads 1.4 GB; set CHECK_BERTSCORE=1")
def test_equals_the_bert_score_package(tmp_path):
    rows = json.loads(Path(__file__).with_name("bert_score_package.json").read_text(encoding="utf-8"))["rows"]
    outputs, references, *expected = zip(*rows, strict=True)
    scores = BertScore(load_settings(cache=tmp_path)).score(outputs, references)
    np.testing.assert_allclose([scores.precision, scores.recall, scores.f1], expected, atol=5e-4)
