"""Writes a BERT-like model as the arrays of `kernels.encoder.Model`."""

from pathlib import Path

import numpy as np

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.kernels.linear import LOG2_E, Floats
from rexha_backend.llm.kernels.processor import HALF, HALF_VIEW
from rexha_backend.llm.kernels.text_attention import STRIP
from rexha_backend.llm.packing import pack, padded, save_layer
from rexha_backend.retrieval.checkpoint import Checkpoint


def export(model: Checkpoint, folder: Path, longest: int, first_token: bool) -> None:
    _check_sizes(model)
    layers, size = range(model.layers), model.width // model.heads
    scale = LOG2_E * (size * (3 if model.family == "deberta-v2" else 1)) ** -0.5
    for layer in layers:
        for name, (matrix, bias) in _matrices(model, layer, scale).items():
            packed = pack(matrix, bias, np.ones(matrix.shape[1], np.float32))
            save_layer(folder, name, packed, layer, model.layers)
    norms = [
        "embeddings.LayerNorm",
        *(f"{layer}.{name}_norm" for layer in layers for name in ("mix", "down")),
    ]
    pairs = np.array([[model[f"{name}.weight"], model[f"{name}.bias"]] for name in norms])
    np.save(folder / "norms.npy", padded(pairs, 2))
    np.save(folder / "far.npy", _far(model, longest, scale).astype(HALF_VIEW, order="C").view(HALF))
    biases = np.zeros((model.heads, 2 * longest + STRIP), np.float32)
    if model.family == "mpnet":
        biases[:, 1 : 2 * longest + 1] = model.distance_biases(longest)[:, ::-1] * LOG2_E
    np.save(folder / "biases.npy", biases)
    np.savez(folder / "sizes.npz", width=model.width, epsilon=model.epsilon, first_token=first_token)


def _check_sizes(model: Checkpoint) -> None:
    """The kernels check no index."""
    inner, square = model.shape("0.up.weight")[0], (model.width, model.width)
    shapes = dict.fromkeys(("query", "key", "value", "mix"), square)
    shapes |= {"up": (inner, model.width), "down": (model.width, inner)}
    layers = range(model.layers)
    wrong = (model.shape(f"{layer}.{name}.weight") != shapes[name] for layer in layers for name in shapes)
    if model.width % model.heads or any(wrong):
        raise InvalidInput(f"The weights in {model.folder} do not have the sizes that config.json implies.")


def _matrices(model: Checkpoint, layer: int, scale: float) -> dict[str, tuple[Floats, Floats]]:
    """Each is [out, in], with its bias. The queries are scaled so that their scores are powers of 2."""
    qkv, bias = model.stack(f"{layer}.query", f"{layer}.key", f"{layer}.value")
    qkv[: model.width] *= scale
    bias[: model.width] *= scale
    mix, mix_bias = model.stack(f"{layer}.mix")
    return {
        "qkv": (_whole_strips(qkv, 3 * model.heads), _whole_strips(bias, 3 * model.heads)),
        "mix": (_whole_strips(mix.T, model.heads).T, mix_bias),
        "up": model.stack(f"{layer}.up"),
        "down": model.stack(f"{layer}.down"),
    }


def _whole_strips(rows: Floats, heads: int) -> Floats:
    """With rows of zeros after each head's, up to a multiple of the strip."""
    size = len(rows) // heads
    ends = np.repeat(np.arange(1, heads + 1) * size, -size % STRIP)
    return np.insert(rows, ends, 0, axis=0)


def _far(model: Checkpoint, longest: int, scale: float) -> Floats:
    """As `Distances.far`."""
    size = model.width // model.heads
    columns = 2 * longest + STRIP if model.family == "deberta-v2" else 0
    far = np.zeros((model.layers, model.heads, 2, size + -size % STRIP, columns), np.float32)
    for layer in range(model.layers if columns else 0):
        queries, keys = (
            model.distance_vectors(f"{layer}.{name}", longest).swapaxes(1, 2) for name in ("query", "key")
        )
        far[layer, :, 0, :size, 1 : 2 * longest + 1] = keys[..., ::-1]
        far[layer, :, 1, :size, : 2 * longest] = queries * scale
    return far
