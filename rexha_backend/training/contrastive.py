"""InfoNCE (equation 9): a pair's profiles should be nearer its own review than the batch's other reviews."""

import json
import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from accelerate import Accelerator
from torch.nn.functional import cross_entropy, normalize

from rexha_backend.retrieval.encoder import LENGTH_FILE, POOLING_FILE, pools_first_token
from rexha_backend.settings import TrainingSettings
from rexha_backend.store.database import batched
from rexha_backend.training.checkpoint import Checkpoint, Run
from rexha_backend.training.loop import Schedule, descend, trainable

TEMPERATURE = 0.05
BATCH_PAIRS = 32
FORWARD_TEXTS = 8  # of similar length, so that little is padding
WARMUP_STEPS = 3
VALIDATIONS = 4


class Triple(NamedTuple):
    user: str
    item: str
    opinion: str


class PairEncoder(torch.nn.Module):
    """The sentence encoder in torch, pooled and truncated as `retrieval.encoder` does it."""

    def __init__(self, folder: Path, longest: int) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        self.bert = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        self.first_token, self.longest = pools_first_token(folder), longest
        self.bert.get_input_embeddings().requires_grad_(False)  # half of a small model, and rarely touched

    def embed(self, texts: Sequence[str]) -> torch.Tensor:
        distinct = sorted(dict.fromkeys(texts), key=len)
        parts = []
        for batch in batched(distinct, FORWARD_TEXTS):
            options = {
                "padding": True,
                "truncation": True,
                "max_length": self.longest,
                "return_tensors": "pt",
            }
            tokens = self.tokenizer(batch, **options).to(self.bert.device)
            hidden = self.bert(**tokens).last_hidden_state
            parts.append(
                hidden[:, 0] if self.first_token else (hidden * tokens.attention_mask[..., None]).sum(1)
            )
        rows = {text: row for row, text in enumerate(distinct)}
        return normalize(torch.cat(parts))[[rows[text] for text in texts]]

    def forward(self, triples: Sequence[Triple]) -> torch.Tensor:
        """The mean loss of these pairs."""
        texts = [text for triple in triples for text in triple]
        users, items, opinions = self.embed(texts).view(len(triples), 3, -1).unbind(1)
        logits = normalize(users + items) @ opinions.T / TEMPERATURE
        # The same words from another shopper are not a wrong answer.
        same = [
            [a.opinion == b.opinion and i != j for j, b in enumerate(triples)] for i, a in enumerate(triples)
        ]
        logits = logits.masked_fill(torch.tensor(same, device=logits.device), -math.inf)
        return cross_entropy(logits, torch.arange(len(triples), device=logits.device))

    def save(self, folder: Path) -> None:
        self.bert.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        (folder / POOLING_FILE).parent.mkdir()
        mode = "cls_token" if self.first_token else "mean_tokens"
        (folder / POOLING_FILE).write_text(json.dumps({f"pooling_mode_{mode}": True}))
        (folder / LENGTH_FILE).write_text(json.dumps({"max_seq_length": self.longest}))


def fit(
    model: PairEncoder,
    training: Sequence[Triple],
    validation: Sequence[Triple],
    settings: TrainingSettings,
    seconds: float,
) -> tuple[int, list[float]]:
    """Leave the best weights in `model`. Gives the steps taken and the validation losses, untrained first."""
    if settings.threads:
        torch.set_num_threads(settings.threads)
    accelerator = Accelerator(mixed_precision="no")
    model.to(accelerator.device).eval()  # no dropout: it is a third of a CPU's time
    rng = random.Random(settings.seed)
    batches = [
        batch
        for _ in range(settings.epochs)
        for batch in batched(rng.sample(training, len(training)), BATCH_PAIRS)
    ]
    schedule = Schedule(
        steps=len(batches),
        seconds=seconds,
        learning_rate=settings.retriever_learning_rate,
        warmup_steps=WARMUP_STEPS,
        validations=VALIDATIONS,
        seed=settings.seed,
    )
    weights = trainable(model)
    checkpoint = Checkpoint(None, weights, torch.optim.AdamW(weights.values(), fused=True))
    checkpoint.keep_as_best()

    @torch.no_grad()
    def validate() -> float:
        return model(validation).item()

    run = Run(validation_losses=[validate()])
    descend(run, lambda: model(batches[run.steps]), validate, schedule, checkpoint, accelerator)
    return run.steps, run.validation_losses
