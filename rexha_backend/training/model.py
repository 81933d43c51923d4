"""The trainable explainer: a projector in front of a frozen or LoRA-adapted language model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from rexha_backend.llm.example import Example
from rexha_backend.llm.projector import NUM_SOFT_TOKENS, project
from rexha_backend.settings import TrainingSettings
from rexha_backend.training.packing import ATTENTION, Pass, split
from rexha_backend.training.precision import products_in

PROJECTOR_WIDTH = 256
ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


class TrainableProjector(nn.Module):
    """`llm.projector.Projector`, with gradients."""

    def __init__(self, dimensions: int, start: Tensor) -> None:
        super().__init__()
        self.role = nn.Parameter(torch.randn(NUM_SOFT_TOKENS, PROJECTOR_WIDTH) * 0.1)
        self.first = nn.Linear(dimensions, PROJECTOR_WIDTH)
        self.second = nn.Linear(PROJECTOR_WIDTH, PROJECTOR_WIDTH)
        self.third = nn.Linear(PROJECTOR_WIDTH, len(start))
        self.third.bias.data.copy_(start)

    def forward(self, embeddings: Tensor) -> Tensor:
        return project(embeddings, self.role, lambda name, rows: getattr(self, name)(rows))


class ExplainerModel(nn.Module):
    def __init__(self, folder: Path, dimensions: int, settings: TrainingSettings, dtype: torch.dtype) -> None:
        super().__init__()
        llm = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, attn_implementation=ATTENTION, use_safetensors=True
        ).requires_grad_(False)
        self.vocab_size: int = llm.config.vocab_size
        # Soft tokens start near the average word, where they disturb the model least.
        self.projector = TrainableProjector(dimensions, llm.get_input_embeddings().weight.mean(dim=0))
        if settings.lora_rank:
            layers = list(range(llm.config.num_hidden_layers))[-settings.lora_layers :]
            rank = settings.lora_rank
            lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=ADAPTED, layers_to_transform=layers)
            llm = get_peft_model(llm, lora)
        self.llm = llm

    def forward(self, batch: Sequence[Example]) -> Tensor:
        """The logits that predict each target token of the batch, in order: [tokens, vocabulary]."""
        with products_in(self.llm.dtype, self.llm.device), disable_input_dtype_casting(self.llm):
            return self._logits(batch)

    def _logits(self, batch: Sequence[Example]) -> Tensor:
        decoder, embed = self.llm.get_decoder(), self.llm.get_input_embeddings()
        shared, cuts = split([example.input_ids for example in batch], self.vocab_size)
        prefix = [batch[0].input_ids[:shared]]
        contexts = [example.input_ids[shared:cut] for example, cut in zip(batch, cuts, strict=True)]
        earlier = None
        for pieces in (prefix, contexts):
            if any(len(piece) for piece in pieces):
                earlier = Pass(pieces, earlier)
                earlier.run(decoder, embed(self._tensor(pieces)))

        tails = [np.append(e.input_ids[cut:], e.target_ids[:-1]) for e, cut in zip(batch, cuts, strict=True)]
        states = Pass(tails, earlier).run(decoder, self._embed(batch, tails))
        by_example = zip(states.split([len(tail) for tail in tails]), batch, strict=True)
        predicting = torch.cat([rows[-len(example.target_ids) :] for rows, example in by_example])
        return self.llm.get_output_embeddings()(predicting)

    def _embed(self, batch: Sequence[Example], tails: Sequence[np.ndarray]) -> Tensor:
        """[tokens, hidden]: word embeddings, with the projector's rows at the soft tokens."""
        absent = np.zeros((NUM_SOFT_TOKENS, self.projector.first.in_features), np.float32)
        embeddings = np.stack([absent if e.embeddings is None else e.embeddings for e in batch])
        ids = self._tensor(tails)
        table = self.projector(torch.as_tensor(embeddings, device=ids.device))  # [batch, 2, hidden]
        owners = self._tensor([np.full(len(tail), i) for i, tail in enumerate(tails)])
        words = self.llm.get_input_embeddings()(ids.clamp(max=self.vocab_size - 1))
        soft = table[owners, (ids - self.vocab_size).clamp(min=0)].to(words.dtype)
        return torch.where((ids >= self.vocab_size)[:, None], soft, words)

    def _tensor(self, pieces: Sequence[np.ndarray]) -> Tensor:
        return torch.as_tensor(np.concatenate(pieces), dtype=torch.long, device=self.llm.device)
