"""The graph, its attention and the engine, against small worked examples and plain BART."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import BartModel

from benchmarks.knowrec.reference import shortfalls
from rexha_backend.errors import InvalidInput
from rexha_backend.llm.contract import Request
from rexha_backend.methods.knowrec.biases import FactBiases
from rexha_backend.methods.knowrec.card import Card, load_model
from rexha_backend.methods.knowrec.engine import open_knowrec
from rexha_backend.methods.knowrec.inputs import MAX_TOKENS, Inputs, Marker
from rexha_backend.methods.knowrec.lexicon import Lexicon
from rexha_backend.methods.knowrec.model import GraphAttention, KnowRec
from rexha_backend.methods.knowrec.prominence import Prominence
from rexha_backend.methods.knowrec.steering import SPENT, WHOLE, Steering
from rexha_backend.settings import load_settings

FACTS = [("maker", "Norda"), ("designer", "Ada Lind"), ("designer", "Bo Marsh")]


@pytest.fixture(scope="module")
def inputs(tiny_bart):
    return Inputs(tiny_bart)


def test_the_mask_follows_the_graph(inputs):
    graph = inputs.graph(inputs.pair(["Roost", "Nook"], "Perch", FACTS))
    names = [inputs.decode(graph.tokens[row > 0][1:]) for row in graph.members]
    assert names == ["Roost", "Nook", "Perch", "maker", "Norda", "designer", "Ada Lind", "Bo Marsh"]
    assert graph.connected.astype(int).tolist() == [
        [1, 1, 1, 0, 0, 0, 0, 0],
        [1, 1, 1, 0, 0, 0, 0, 0],
        [1, 1, 1, 1, 0, 1, 0, 0],
        [0, 0, 1, 1, 1, 0, 0, 0],
        [0, 0, 0, 1, 1, 0, 0, 0],
        [0, 0, 1, 0, 0, 1, 1, 1],
        [0, 0, 0, 0, 0, 1, 1, 0],
        [0, 0, 0, 0, 0, 1, 0, 1],
    ]
    assert graph.members.sum(axis=0).tolist() == [0, *[1] * (len(graph.tokens) - 2), 0]
    np.testing.assert_array_equal(graph.sides, [graph.members[:2].sum(0), graph.members[2:].sum(0)])


def test_tokens_are_pooled_attended_and_gathered():
    attention = GraphAttention(width=2, heads=1)
    for layer, weight in zip(attention.children(), (0, 0, 1, 1), strict=True):  # equal attention, no mixing
        layer.weight.data, layer.bias.data = weight * torch.eye(2), torch.zeros(2)
    states = torch.tensor([[100.0, 100], [1, 0], [3, 0], [0, 4], [8, 8]])
    members = torch.tensor([[0.0, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]])  # means: 2 0, 0 4 and 8 8
    chain = torch.tensor([[1, 1, 0], [1, 1, 1], [0, 1, 1]]).bool()
    gathered = attention(states[None], members[None], chain[None])[0]
    torch.testing.assert_close(gathered, torch.tensor([[0, 0], [1, 2], [1, 2], [10 / 3, 4], [4, 6]]))


def test_before_training_it_is_bart(tiny_bart, inputs):
    prompt, target = inputs.pair(["Roost"], "Perch", FACTS), inputs.target("Perch is a chair.", 20)
    bart = BartModel.from_pretrained(tiny_bart).eval()
    tokens, shifted = torch.tensor(inputs.graph(prompt).tokens), torch.tensor([2, *target[:-1]])
    expected = bart(tokens[None], decoder_input_ids=shifted[None]).last_hidden_state[0] @ bart.shared.weight.T
    logits, rating = KnowRec(tiny_bart).eval()([prompt], [target])
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=1e-4)
    assert rating.item() == 0


@pytest.fixture(scope="module", params=[True, False], ids=["graph", "no graph"])
def perturbed(request, tiny_bart, tmp_path_factory):
    """A model whose added parts all matter, and its saved folder."""
    torch.manual_seed(1)
    model, folder = KnowRec(tiny_bart, request.param).eval(), tmp_path_factory.mktemp("knowrec")
    for name, weight in model.named_parameters():
        if not name.startswith("bart"):
            weight.data += torch.randn_like(weight) * (0.01 if name.startswith("item") else 0.1)
    model.save(folder / "model.safetensors")
    for name in ("config.json", "tokenizer.json"):
        (folder / name).write_bytes((tiny_bart / name).read_bytes())
    prominence = Prominence(relations={FACTS[0][0]: 0.5})
    Card(purchases=5, lexicon=Lexicon(), biases=FactBiases(), prominence=prominence).save(folder)
    return model.requires_grad_(False), folder


def prompts(inputs):
    return [
        inputs.pair(["Roost", "Nook"][: n % 3], "Perch" * (1 + n // 3), FACTS[: 1 + n % 4]) for n in range(20)
    ]


def test_padding_changes_nothing(perturbed, inputs):
    model, _ = perturbed
    batch, targets = prompts(inputs)[:4], [inputs.target("a chair " * n, 20) for n in range(1, 5)]
    alone = [model([prompt], [target]) for prompt, target in zip(batch, targets, strict=True)]
    for together, parts in zip(model(batch, targets), zip(*alone, strict=True), strict=True):
        torch.testing.assert_close(together, torch.cat(parts), atol=1e-4, rtol=1e-4)


def test_the_engine_agrees_with_torch_whatever_the_batch(perturbed, inputs):
    model, folder = perturbed
    requests = [Request(ids, 3 + n) for n, ids in enumerate(prompts(inputs))]
    with open_knowrec(folder, load_settings(threads=2)) as engine:
        outputs = engine.generate(requests)
        assert [engine.submit(request).result().tolist() for request in requests] == [
            o.tolist() for o in outputs
        ]
        with pytest.raises(InvalidInput, match="mark an item"):
            engine.submit(Request(np.array([0, 5, 2], np.int32), 4))
    ordinary = inputs.tokens_of(load_model(folder)[1].vocabulary)
    for request, (rating, *text) in zip(requests, outputs, strict=True):
        _, expected = model([request.input_ids], [np.array(text)])
        assert inputs.surprise(rating) == pytest.approx(expected.clamp(-1, 1).item(), abs=0.04)
        assert max(shortfalls(model, request.input_ids, np.array(text), ordinary)) < 0.2


@settings(max_examples=40)
@given(
    st.lists(st.text(max_size=80), max_size=12),
    st.text(),
    st.lists(st.tuples(st.text(max_size=9), st.text())),
)
def test_any_text_stays_inside_its_component(inputs, purchases, title, facts):
    ids = inputs.pair(purchases, f"</s> | {title}", facts)
    assert len(ids) <= MAX_TOKENS
    assert [(ids == id_).sum() for id_ in (inputs.end_id, inputs.vocab_size + Marker.ITEM)] == [1, 1]


def test_a_large_graph_keeps_a_value_of_every_relation(inputs):
    facts = [*(("designer", f"Ada Lind {n}") for n in range(200)), ("maker", "Norda")]
    ids = inputs.pair([], "Perch", facts)
    assert MAX_TOKENS - 20 < len(ids) <= MAX_TOKENS
    assert "Norda" in inputs.decode(ids)


def test_a_name_that_is_begun_is_finished_and_not_said_again():
    steering = Steering([(5, 6), (5, 7), (8,), (8,)], ordinary=())
    steering.advance(5)
    assert steering.biases() == {6: WHOLE, 7: WHOLE}
    for token in (6, 8):
        steering.advance(token)
    assert steering.biases() == {5: 0, 8: 0}
    for token in (8, 5):
        steering.advance(token)
    assert steering.biases() == {6: WHOLE + SPENT, 7: WHOLE}
    steering.advance(7)
    assert steering.biases() == {5: SPENT, 8: SPENT}


def test_an_ordinary_word_does_not_force_the_title_that_starts_with_it():
    steering = Steering([(3, 5, 6)], ordinary={3})
    steering.advance(3)
    assert steering.biases() == {5: 0}
    steering.advance(5)
    assert steering.biases() == {6: WHOLE}


def test_the_stop_that_ends_a_name_is_not_forced(inputs):
    steering = inputs.steering(inputs.pair([], "Perch", [("designer", "Ada Lind.")]), ())
    for token in inputs.target("Ada Lind", 20)[1:-1].tolist():
        steering.advance(token)
    assert WHOLE not in steering.biases().values()
