"""Trains the small network that scores how much a statement tells, on model-written statements."""

import numpy as np
import torch
from torch import nn

from recipes.common import DATA, arguments, save_adapter
from rexha_backend.reading.reader import SPAN_ENCODER
from rexha_backend.retrieval.encoder import Encoder
from rexha_backend.settings import load_settings

HELD_OUT = 10  # one line in this many


def main():
    options = arguments("detail", __doc__, steps=400, directions=3)
    files = sorted((DATA / "detail").glob("*.tsv"))
    rows = [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]
    vectors = torch.as_tensor(Encoder(SPAN_ENCODER, load_settings()).encode([text for _, text in rows]))
    levels = torch.tensor([[float(level)] for level, _ in rows])
    taught = torch.arange(len(rows)) % HELD_OUT > 0
    model = nn.Sequential(nn.Linear(vectors.shape[1], 128), nn.ReLU(), nn.Linear(128, 1))
    optimiser = torch.optim.AdamW(model.parameters(), 4e-3, weight_decay=0.3)
    for _ in range(options.steps):
        optimiser.zero_grad()
        nn.functional.mse_loss(model(nn.functional.dropout(vectors[taught], 0.3)), levels[taught]).backward()
        optimiser.step()
    print(f"Held-out mean error: {(model(vectors).clamp(0, 3) - levels)[~taught].abs().mean():.2f} levels")
    bland = np.linalg.svd(vectors[levels[:, 0] == 0], full_matrices=False)[2][: options.directions]
    save_adapter(
        options.out, SPAN_ENCODER, model, tensors=model.state_dict() | {"bland": torch.as_tensor(bland)}
    )


if __name__ == "__main__":
    main()
