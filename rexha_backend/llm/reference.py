"""Judging any engine's output by a plain transformers model."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from rexha_backend.llm.contract import Ids, Request


@torch.inference_mode()
def shortfalls(model: Any, request: Request, output: Ids) -> NDArray[np.float32]:
    """For each output token, how far its logit lies below the model's best, given the output before it.

    Comparing whole texts would not do: they part for good at the first near tie.
    """
    ids = torch.as_tensor(np.concatenate([request.input_ids, output[:-1]]), device=model.device).long()
    vocab_size = model.config.vocab_size
    rows = model.get_input_embeddings()(ids.clamp(max=vocab_size - 1))
    if request.prompt_table is not None:
        soft = ids >= vocab_size
        rows[soft] = torch.tensor(request.prompt_table).to(rows)[ids[soft] - vocab_size]
    logits = model(inputs_embeds=rows[None], logits_to_keep=len(output), use_cache=False).logits[0]
    scores = logits.float().cpu().numpy()
    for position in range(len(output)):
        scores[position, list(set(request.favoured_ids).difference(output[:position]))] += request.favour
        scores[position, np.unique(output[:position])] -= request.repeat_penalty
    return scores.max(axis=1) - scores[np.arange(len(output)), output]
