"""Requests as the models' named inputs. The generator's names are TensorRT-LLM's."""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load, save

from rexha_backend.llm.contract import Request
from rexha_backend.types import Query

PACKED = "rexha_packed"  # the request parameter that asks the context model for a row for each pair
_STRING = "string:"


def pack(tensors: Mapping[str, np.ndarray]) -> bytes:
    """One pair's tensors as one string, since their shapes differ from the next pair's."""
    strings = {name: array.item() for name, array in tensors.items() if array.dtype == object}
    numbers = {name: array for name, array in tensors.items() if name not in strings}
    return save(numbers | {_STRING + name: np.frombuffer(data, np.uint8) for name, data in strings.items()})


def unpack(packed: bytes) -> dict[str, np.ndarray]:
    """With the batch axis."""
    return {
        name.removeprefix(_STRING): np.array([[array.tobytes()]], object)
        if name.startswith(_STRING)
        else array[None]
        for name, array in load(packed).items()
    }


def query_strings(query: Query) -> dict[str, str]:
    options = query.model_dump_json(exclude={"user_id", "item_id"}, exclude_defaults=True)
    return {"user_id": query.user_id, "item_id": query.item_id, "options": options}


def generator_inputs(request: Request, vocab_size: int, hidden_size: int) -> dict[str, np.ndarray]:
    """Without the batch axis."""
    request.check(vocab_size, hidden_size, context_length=2**31)  # TensorRT-LLM does not check the ids
    # An ensemble cannot leave a tensor out: without soft tokens, the table is one row that no id selects.
    table = np.zeros((1, hidden_size)) if request.prompt_table is None else request.prompt_table
    scalars = {
        "input_lengths": len(request.input_ids),
        "request_output_len": request.max_new_tokens,
        "end_id": -1 if request.end_id is None else request.end_id,
        "runtime_top_k": 1,
        "prompt_vocab_size": len(table),
    }
    return {
        "input_ids": request.input_ids.astype(np.int32),
        "prompt_embedding_table": table.astype(np.float16),
        "prompt_table_extra_ids": request.extra_ids(vocab_size),
        **{name: np.array([value], np.int32) for name, value in scalars.items()},
    }
