"""The Rexha paper's procedure, as research code runs it: transformers, one pair at a time."""

import time
from collections.abc import Sequence
from contextlib import closing

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from rexha_backend.hub import model_folder
from rexha_backend.llm.projector import Projector
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.methods.paper.prompt import paper_prompt
from rexha_backend.types import Query
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace


def paper_procedure(workspace: Workspace, explained: Sequence[dict[str, str]]) -> dict[str, float]:
    """Both profiles and eight retrieved opinions in the prompt, and as many new tokens as our text has.

    It has our lookups and retrieval, does no verification, and loads its model before the clock starts.
    The first pair only warms it up.
    """
    version = active_version(workspace)
    tokens, projector = Tokens(version.llm), version.projector_file and Projector.load(version.projector_file)
    model = AutoModelForCausalLM.from_pretrained(
        model_folder(version.served_llm(workspace.settings)), dtype=torch.float32
    )
    seconds, prompts, outputs = [], [], []
    retrieving = Workspace(workspace.settings.model_copy(update={"retrieval_steers": True}))
    with closing(Catalogue(retrieving)) as catalogue, torch.inference_mode():
        for row in explained:
            started = time.perf_counter()
            (pair,) = catalogue.lookup([Query(user_id=row["user_id"], item_id=row["item_id"])])
            soft = bool(projector) and pair.embeddings is not None
            ids = torch.as_tensor(paper_prompt(pair, tokens, soft, workspace.settings)).long()
            rows = model.get_input_embeddings()(ids.clamp(max=tokens.vocab_size - 1))
            if soft:
                rows[ids >= tokens.vocab_size] = torch.as_tensor(projector(pair.embeddings))
            length = len(tokens.encode_answer(row["text"]))
            model.generate(
                inputs_embeds=rows[None], min_new_tokens=length, max_new_tokens=length, do_sample=False
            )
            seconds.append(time.perf_counter() - started)
            prompts.append(len(ids))
            outputs.append(length)
    return {
        "per_second": round(1 / np.mean(seconds[1:]), 3),
        "prompt_tokens": round(float(np.mean(prompts[1:]))),
        "new_tokens": round(float(np.mean(outputs[1:])), 1),
    }
