"""Checks a running Triton's generator, whatever its backend, against transformers in float32."""

import asyncio
from collections.abc import Iterator
from typing import Any

import numpy as np

from rexha_backend.answering.stages import Priority
from rexha_backend.errors import Unavailable
from rexha_backend.hub import model_folder
from rexha_backend.llm.contract import Ids, Request
from rexha_backend.llm.reference import shortfalls
from rexha_backend.llm.tokens import Tokens
from rexha_backend.triton.client import TritonStages
from rexha_backend.triton.process import triton_secret
from rexha_backend.triton.tensors import generator_inputs
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace

TOLERANCE = 1.0
"""In logits. 8-bit rounding costs a chosen token about 0.1, and a wrong soft token several."""
NEW_TOKENS = 6
WORDS = [(" red", " horse"), (" cold", " river"), (" tall", " garden")]
# Longer than a block of TensorRT-LLM's cache, so that the soft tokens before it can be wrongly reused.
FILLER = " Keep it somewhere safe, and do not tell anybody else what it is." * 5


def check_generator(workspace: Workspace, address: str) -> str | None:
    """What is wrong with the generator of the Triton at HOST:PORT, if anything."""
    from transformers import AutoModelForCausalLM

    model = active_version(workspace).served_llm(workspace.settings)
    reference = AutoModelForCausalLM.from_pretrained(
        model_folder(model), dtype="float32", use_safetensors=True
    )
    requests = list(probes(Tokens(model), reference.get_input_embeddings().weight.detach().numpy()))
    inputs = [
        generator_inputs(r, reference.config.vocab_size, reference.config.hidden_size) for r in requests
    ]
    return judge(reference, requests, asyncio.run(_ask(address, triton_secret(workspace.store), inputs)))


def probes(tokens: Tokens, embeddings: np.ndarray) -> Iterator[Request]:
    """Plain text first. Then prompts with equal ids, whose soft tokens are words to be repeated."""
    plain = tokens.chat([("user", ["Why might somebody like a kettle that boils quickly?"])])
    yield Request(plain, NEW_TOKENS)
    told = tokens.chat([("user", ["The password is", 0, 1, ".", FILLER])])
    asked = np.append(told, tokens.encode("The password is")).astype(np.int32)
    for ids in asked, np.append(asked, np.int32(tokens.vocab_size)):
        for words in WORDS:
            table = embeddings[[tokens.encode(word)[-1] for word in words]]
            yield Request(ids, NEW_TOKENS, prompt_table=table)


def judge(reference: Any, requests: list[Request], outputs: list[Ids]) -> str | None:
    for request, output in zip(requests, outputs, strict=True):
        if len(output) != NEW_TOKENS or output.max() >= reference.config.vocab_size:
            return f"The generator did not return the {NEW_TOKENS} new tokens that were asked for."
        if (gap := shortfalls(reference, request, output).max()) > TOLERANCE:
            found = f"(a token {gap:.1f} logits below the reference's best)"
            if request.prompt_table is None:
                return f"The generator does not run the active version's model {found}."
            return f"The generator ignores soft tokens, or mixes up their caches {found}."
    return None


async def _ask(address: str, secret: str, requests: list[dict[str, np.ndarray]]) -> list[Ids]:
    triton, outputs = TritonStages(address, secret), []
    try:
        if not await triton.connect():
            raise Unavailable(f"No Triton at {address} serves this workspace.")
        for tensors in requests:  # in turn, so that each finds the one before in the cache
            batch = {name: tensor[None] for name, tensor in tensors.items()}
            reply = await triton.run_generator(batch, Priority.INTERACTIVE)
            outputs.append(reply["output_ids"][0, 0, : reply["sequence_length"].item()])
    finally:
        await triton.close()
    return outputs
