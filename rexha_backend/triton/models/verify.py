"""Triton's `verify` model. For the ensemble's callers it is also the last check of freshness."""

import json
from typing import Any, NamedTuple

import triton_python_backend_utils as pb_utils

from rexha_backend.errors import RexhaError, Unavailable, from_message
from rexha_backend.explain.freshness import Stamp, StoreFreshness
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.llm.contract import Ids
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.methods.base import Draft
from rexha_backend.plugins import load_policy
from rexha_backend.triton.models.common import (
    Tensors,
    answer_batch,
    open_workspace,
    release_requests,
    string,
    text,
)
from rexha_backend.triton.tensors import query_strings
from rexha_backend.types import Explanation, Query

ATTEMPTS = 4


class Written(NamedTuple):
    draft: Draft
    ids: Ids | None
    stamp: Stamp | None


class VerifyModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        workspace = open_workspace(background=True)
        self._stage = VerifyStage(workspace)
        self._policy = load_policy(workspace)
        self._freshness = StoreFreshness(workspace, Catalogue(workspace), self._policy)

    def execute(self, requests: list[Any]) -> list[Any]:
        return answer_batch(requests, _read, self._finish, _tensors)

    def finalize(self) -> None:
        self._stage.close()
        self._policy.close()
        release_requests()

    def _finish(self, batch: list[Written]) -> list[Explanation | RexhaError]:
        outcomes = self._stage.finish([one.draft for one in batch], [one.ids for one in batch])
        queries = [one.draft.plan.query for one in batch]
        stamps = {at: one.stamp for at, one in enumerate(batch) if one.stamp}
        for attempt in range(1, ATTEMPTS + 1):
            if not stamps:
                break
            overtaken = self._freshness.overtaken([queries[at] for at in stamps], list(stamps.values()))
            if not any(overtaken):
                break
            for at in [at for at, late in zip(stamps, overtaken, strict=True) if late]:
                try:
                    if attempt == ATTEMPTS:
                        raise Unavailable("The data of a pair kept changing while it was explained.")
                    outcomes[at], stamps[at] = _compose_afresh(queries[at])
                except RexhaError as error:
                    outcomes[at] = error
                    del stamps[at]
        return outcomes


def _compose_afresh(query: Query) -> tuple[Explanation, Stamp]:
    """From the context stage alone, because every other pair here would wait for the generator too."""
    inputs = [pb_utils.Tensor(name, string(value)[None]) for name, value in query_strings(query).items()]
    names = ["fallback", "generates", "stamp"]
    reply = pb_utils.InferenceRequest(
        model_name="context", inputs=inputs, requested_output_names=names
    ).exec()
    if reply.has_error():
        message = reply.error().message()
        raise from_message(message) or Unavailable(f"Triton's context model failed: {message}")
    fallback, generates, stamp = (pb_utils.get_output_tensor_by_name(reply, n).as_numpy()[0] for n in names)
    composed = Explanation.model_validate_json(text(fallback))
    provisional = composed.provisional or bool(generates[0])
    return composed.model_copy(update={"provisional": provisional}), Stamp(*json.loads(text(stamp)))


def _read(tensors: Tensors) -> Written:
    draft = Draft.model_validate_json(text(tensors["draft"]))
    # The ensemble sends both models' outputs.
    model = "knowrec_" if draft.method == "knowrec" and "knowrec_output_ids" in tensors else ""
    ids = tensors[f"{model}output_ids"][0, : tensors[f"{model}sequence_length"][0]]
    stamp = Stamp(*json.loads(text(tensors["stamp"]))) if "stamp" in tensors else None
    return Written(draft, ids if tensors["generates"][0] else None, stamp)


def _tensors(explanation: Explanation) -> Tensors:
    return {"explanation": string(explanation.model_dump_json()), "text": string(explanation.text)}
