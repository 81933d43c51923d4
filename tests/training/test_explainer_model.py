"""The packed trainer against a plain transformers forward pass, and the loop around it."""

from pathlib import Path

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.example import Example, load_examples, save_examples
from rexha_backend.llm.projector import Projector
from rexha_backend.settings import load_settings
from rexha_backend.training import loop
from rexha_backend.training.checkpoint import Checkpoint, Run
from rexha_backend.training.emphasis import rare_tokens, stressed, stressing_copies
from rexha_backend.training.model import ExplainerModel
from rexha_backend.training.packing import ATTENTION
from tests.llm.tiny import write_llama

VOCAB, DIMENSIONS = 32, 4


@pytest.fixture(scope="module")
def llama(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_llama(tmp_path_factory.mktemp("llama"), vocab_size=VOCAB)


def new_model(llama: Path, **changes: object) -> ExplainerModel:
    torch.manual_seed(0)
    return ExplainerModel(llama, DIMENSIONS, load_settings(lora_layers=1, **changes), torch.float32)


@pytest.fixture(scope="module")
def adapted(llama: Path) -> ExplainerModel:
    model = new_model(llama)
    for weight in loop.trainable(model).values():
        weight.data.normal_(0, 0.1)  # LoRA starts at zero, which would hide half of its gradients
    return model


@st.composite
def examples(draw: st.DrawFn) -> Example:
    # Few distinct tokens, so that prompts often share a prefix or are equal.
    prompt = draw(st.lists(st.integers(3, 4), min_size=1, max_size=6))
    target = draw(st.lists(st.integers(0, VOCAB - 1), min_size=1, max_size=4))
    embeddings = None
    if draw(st.booleans()):
        embeddings = np.random.default_rng(draw(st.integers(0, 9))).random((2, DIMENSIONS), np.float32)
        for soft in (VOCAB, VOCAB + 1):
            prompt.insert(draw(st.integers(0, len(prompt))), soft)
    return Example(np.array(prompt, np.int32), np.array(target, np.int32), embeddings)


def nll(model: ExplainerModel, batch: list[Example]) -> torch.Tensor:
    return loop.token_losses(model(batch), [example.target_ids for example in batch])


def plain_losses(model: ExplainerModel, example: Example) -> torch.Tensor:
    embeddings = (
        torch.zeros(2, DIMENSIONS) if example.embeddings is None else torch.tensor(example.embeddings)
    )
    table = torch.cat([model.llm.get_input_embeddings().weight, model.projector(embeddings)])
    ids = torch.tensor(np.append(example.input_ids, example.target_ids)).long()
    model.llm.set_attn_implementation("eager")
    logits = model.llm(inputs_embeds=table[ids][None]).logits[0]
    model.llm.set_attn_implementation(ATTENTION)
    start = len(example.input_ids)
    return torch.nn.functional.cross_entropy(logits[start - 1 : -1], ids[start:], reduction="none")


@settings(max_examples=30)
@given(st.lists(examples(), min_size=1, max_size=3))
def test_packing_changes_neither_loss_nor_gradient(adapted: ExplainerModel, batch: list[Example]) -> None:
    packed, plain = nll(adapted, batch), torch.cat([plain_losses(adapted, example) for example in batch])
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=1e-4)
    weights = list(loop.trainable(adapted).values())
    ours, theirs = (torch.autograd.grad(losses.sum(), weights) for losses in (packed, plain))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


@settings(max_examples=20)
@given(st.lists(examples(), min_size=1, max_size=4))
def test_examples_survive_saving(tmp_path_factory: pytest.TempPathFactory, batch: list[Example]) -> None:
    path = tmp_path_factory.mktemp("examples") / "examples.safetensors"
    save_examples(batch, path)
    np.testing.assert_equal([vars(e) for e in load_examples(path)], [vars(e) for e in batch])


def test_the_served_projector_is_the_trained_one(adapted: ExplainerModel, tmp_path: Path) -> None:
    save_file(adapted.projector.state_dict(), tmp_path / "projector")
    embeddings = np.array([[1, -2, 3, 0.5], [0, 0, 0, 0]], np.float32)
    expected = adapted.projector(torch.tensor(embeddings)).detach().numpy()
    np.testing.assert_allclose(Projector.load(tmp_path / "projector")(embeddings), expected, atol=2e-3)


def lessons(first: int = 7, second: int = 9) -> list[Example]:
    """Equal prompts, whose targets only the embeddings tell apart."""
    prompt, directions = np.array([3, 4, VOCAB, VOCAB + 1], np.int32), np.eye(DIMENSIONS, dtype=np.float32)
    return [
        Example(prompt, np.array([first], np.int32), directions[:2]),
        Example(prompt, np.array([second], np.int32), directions[2:]),
    ] * 4


def fit(
    llama: Path, file: Path, validation: list[Example] | None = None, seconds: float = 1e6, **changes: object
) -> tuple[ExplainerModel, Run]:
    model = new_model(llama, **changes)
    options = load_settings(**{"batch_size": 3, "epochs": 6, "learning_rate": 0.01} | changes)
    loss = stressing_copies(lessons(), VOCAB, options.copy_weight)
    return model, loop.fit(
        model, loss, lessons(), validation or lessons(), options, seconds, Accelerator(), file
    )


def test_the_projector_alone_steers_a_frozen_model(llama: Path, tmp_path: Path) -> None:
    model, run = fit(llama, tmp_path / "state", lora_rank=0, epochs=12)
    torch.testing.assert_close(model.llm.state_dict(), new_model(llama, lora_rank=0).llm.state_dict())
    assert run.validation_losses[-1] < run.validation_losses[0]
    assert (nll(model, lessons()) < nll(model, lessons(9, 7)) - 1).all()


def test_a_resumed_run_ends_with_the_same_weights(
    llama: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    whole, whole_run = fit(llama, tmp_path / "whole")
    save, steps = Checkpoint.save, []

    def interrupt(self: Checkpoint, run: Run) -> None:
        save(self, run)
        steps.append(run.steps)
        if run.steps == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_PAUSE", 0)
    monkeypatch.setattr(Checkpoint, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(llama, tmp_path / "parts")
    resumed, run = fit(llama, tmp_path / "parts")
    assert steps == list(range(1, 17))
    assert (run.stopped_by, run.validation_losses) == ("epochs", whole_run.validation_losses)
    torch.testing.assert_close(loop.trainable(resumed), loop.trainable(whole), atol=0, rtol=0)


def test_early_stopping_keeps_the_best_weights(llama: Path, tmp_path: Path) -> None:
    contrary = lessons(9, 7)
    model, run = fit(llama, tmp_path / "state", contrary, epochs=40)
    assert run.stopped_by == "validation"
    assert nll(model, contrary).mean().item() == pytest.approx(min(run.validation_losses), abs=1e-4)
    assert min(run.validation_losses) < run.validation_losses[-1]


def test_the_time_limit_ends_the_run(llama: Path, tmp_path: Path) -> None:
    _, run = fit(llama, tmp_path / "state", seconds=1e-9)
    assert (run.stopped_by, run.steps, len(run.validation_losses)) == ("time", 1, 1)


def test_divergence_is_reported(llama: Path, tmp_path: Path) -> None:
    with pytest.raises(InvalidInput, match="learning_rate"):
        fit(llama, tmp_path / "state", learning_rate=1e30)


def test_only_rare_words_of_the_item_are_stressed_until_they_are_used() -> None:
    example = Example(np.array([5, 6, 8]), np.array([5, 6, 7]), particular_ids=np.array([5, 6]))
    rare = rare_tokens([example, *[Example(np.array([1]), np.array([5]))] * 20], VOCAB)
    rows, columns = stressed([example, example], rare)
    assert (rows.tolist(), columns.tolist()) == ([0, 1, 3, 4], [6] * 4)


def test_a_stressed_word_comes_to_beat_a_commoner_one(llama: Path, tmp_path: Path) -> None:
    prompt = np.array([3, 9], np.int32)
    batch = [Example(prompt, np.array([7 if n else 9], np.int32), None, prompt[1:]) for n in range(12)]
    options = load_settings(batch_size=12, epochs=60, learning_rate=0.03)
    for weight, expected in ((1, 7), (100, 9)):
        model, file = new_model(llama), tmp_path / str(weight)
        model.llm.get_decoder().norm.weight.data *= 4  # so that the logits have room to move
        loop.fit(
            model, stressing_copies(batch, VOCAB, weight), batch, batch, options, 1e6, Accelerator(), file
        )
        assert model(batch[:1]).argmax() == expected
