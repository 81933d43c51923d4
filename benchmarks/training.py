"""Useful tokens a second of the explainer's trainer, against a plain peft loop on the same batches.

The batches are XRec pairs under the paper's prompt. The plain loop pads them, takes logits at every
position, and adapts every layer, as peft does by default.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

from benchmarks.xrec import read_rows
from rexha_backend.hub import model_folder
from rexha_backend.llm.example import Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.methods.paper.prompt import paper_prompt
from rexha_backend.settings import Settings, load_settings
from rexha_backend.training.loop import token_losses
from rexha_backend.training.model import ADAPTED, ExplainerModel, TrainableProjector
from rexha_backend.training.precision import fastest_dtype
from rexha_backend.training.start import prepare_torch

DIMENSIONS = 64
Loss = Callable[[Sequence[Example]], torch.Tensor]


def example_of(row: dict[str, str], tokens: Tokens, settings: Settings) -> Example:
    user = SimpleNamespace(text=row["user_profile"])
    item = SimpleNamespace(title=row["title"], text=row["item_profile"])
    prompt = paper_prompt(
        SimpleNamespace(user=user, item=item, retrieved=[], facts=[]), tokens, True, settings
    )
    target = np.array([*tokens.encode(row["reference"]), tokens.end_id], np.int32)
    return Example(prompt, target, np.ones((2, DIMENSIONS), np.float32))


def rexha(settings: Settings) -> tuple[torch.nn.Module, Loss]:
    model = ExplainerModel(
        model_folder(settings.llm), DIMENSIONS, settings, fastest_dtype(torch.device("cpu"))
    )
    return model, lambda batch: token_losses(model(batch), [example.target_ids for example in batch]).mean()


def plain(settings: Settings, dtype: torch.dtype) -> tuple[torch.nn.Module, Loss]:
    llm = AutoModelForCausalLM.from_pretrained(model_folder(settings.llm), dtype=dtype)
    llm = get_peft_model(llm, LoraConfig(r=settings.lora_rank, target_modules=ADAPTED))
    words, vocab_size = llm.get_input_embeddings(), llm.config.vocab_size
    projector = TrainableProjector(DIMENSIONS, words.weight.mean(dim=0))

    def loss(batch: Sequence[Example]) -> torch.Tensor:
        texts = [torch.tensor(np.append(e.input_ids, e.target_ids)).long() for e in batch]
        ids = pad_sequence(texts, batch_first=True, padding_value=-100)
        inputs = words(ids.clamp(0, vocab_size - 1))
        embeddings = torch.tensor(np.stack([example.embeddings for example in batch]))
        inputs[ids >= vocab_size] = projector(embeddings).flatten(0, 1).to(dtype)
        starts = torch.tensor([len(example.input_ids) for example in batch])
        labels = ids.masked_fill(torch.arange(ids.shape[1]) < starts[:, None], -100)
        return llm(inputs_embeds=inputs, attention_mask=ids >= 0, labels=labels, use_cache=False).loss

    return torch.nn.ModuleList([llm, projector]), loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="an XRec set")
    parser.add_argument("--steps", type=int, default=4, help="timed steps, after one to warm up")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    settings = load_settings()
    prepare_torch(settings)
    tokens, size = Tokens(settings.llm), settings.batch_size
    rows = read_rows(args.data_dir / "train.jsonl.gz")[: size * (args.steps + 1)]
    examples = [example_of(row, tokens, settings) for row in rows]
    trainers = {
        "rexha": rexha(settings),
        "rexha_all_layers": rexha(settings.model_copy(update={"lora_layers": 1000})),
        "plain_peft": plain(settings, torch.float32),
    }
    if fastest_dtype(torch.device("cpu")) == torch.bfloat16:
        trainers["plain_peft_bfloat16"] = plain(settings, torch.bfloat16)
    optimisers = {
        name: torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad])
        for name, (model, _) in trainers.items()
    }
    seconds = dict.fromkeys(trainers, 0.0)
    for start in range(0, len(examples), size):
        for name, (_, loss) in trainers.items():  # in turns, because a host's speed drifts
            started = time.perf_counter()
            loss(examples[start : start + size]).backward()
            optimisers[name].step()
            optimisers[name].zero_grad()
            if start:
                seconds[name] += time.perf_counter() - started
    useful = sum(len(example.input_ids) + len(example.target_ids) for example in examples[size:])
    result = {name: round(useful / value, 1) for name, value in seconds.items()}
    result |= {
        "ratio": round(min(value for name, value in seconds.items() if "peft" in name) / seconds["rexha"], 2),
        "threads": torch.get_num_threads(),
    }
    print(json.dumps(result, indent=None if args.json else 2))


if __name__ == "__main__":
    main()
