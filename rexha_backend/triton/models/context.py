"""Triton's `context` model."""

import json
from functools import cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from rexha_backend.answering.batches import isolated
from rexha_backend.answering.options import Options
from rexha_backend.errors import InvalidInput, RexhaError, to_message
from rexha_backend.explain.context import ContextStage, Prepared
from rexha_backend.explain.freshness import Stamp, StoreFreshness
from rexha_backend.hub import model_folder
from rexha_backend.llm.contract import Request
from rexha_backend.processes.garbage import collect_seldom
from rexha_backend.triton.models.common import (
    Tensors,
    answer_batch,
    failure,
    input_rows,
    open_workspace,
    release_requests,
    reported,
    response,
    string,
    text,
)
from rexha_backend.triton.tensors import PACKED, generator_inputs, pack
from rexha_backend.types import Query, describe

# An ensemble cannot skip a step, so a pair with nothing to generate sends this.
_PLACEHOLDER = Request(np.zeros(1, np.int32), max_new_tokens=1)


class ContextModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        workspace = open_workspace()
        self._stage = ContextStage(workspace)
        self._freshness = StoreFreshness(workspace, self._stage.catalogue, self._stage.policy)
        collect_seldom()

    def execute(self, requests: list[Any]) -> list[Any]:
        packed = [bool(json.loads(request.parameters()).get(PACKED)) for request in requests]
        singles = [request for request, is_packed in zip(requests, packed, strict=True) if not is_packed]
        answers = iter(answer_batch(singles, _query, self._prepare, _ensemble_outputs))
        return [
            self._answer_packed(request) if is_packed else next(answers)
            for request, is_packed in zip(requests, packed, strict=True)
        ]

    def finalize(self) -> None:
        self._stage.close()
        release_requests()

    def _answer_packed(self, request: Any) -> Any:
        """For the server, which sends a slate at once, and checks freshness for itself."""
        try:
            queries = [_query(row) for row in input_rows(request)]
            return response(*map(_packed_outputs, isolated(self._stage.prepare, queries)))
        except Exception as error:
            return failure(error)

    def _prepare(self, queries: list[Query]) -> list[tuple[Stamp, Prepared] | RexhaError]:
        stamps = self._freshness.stamps(queries)
        return [
            one if isinstance(one, RexhaError) else (stamp, one)
            for stamp, one in zip(stamps, self._stage.prepare(queries), strict=True)
        ]


def _query(tensors: Tensors) -> Query:
    try:
        options = Options.model_validate_json(text(tensors["options"]) if "options" in tensors else "{}")
    except ValidationError as error:
        raise InvalidInput(f"options{describe(error)}") from None
    return Query.of(user_id=text(tensors["user_id"]), item_id=text(tensors["item_id"]), **dict(options))


def _ensemble_outputs(stamped: tuple[Stamp, Prepared]) -> Tensors:
    stamp, prepared = stamped
    return {**_answer(prepared), **_later_inputs(prepared), "stamp": string(json.dumps(stamp))}


def _packed_outputs(prepared: Prepared | Exception) -> Tensors:
    """A pair that failed has its error in place of the fallback."""
    try:
        if isinstance(prepared, Exception):
            raise prepared
        packed = pack(_later_inputs(prepared)) if prepared.draft.plan.query.generate else b""
        return {**_answer(prepared), "packed": np.array([packed], object)}
    except Exception as error:
        message = string(to_message(reported(error)))
        return {"fallback": message, "generates": np.array([False]), "packed": string("")}


def _answer(prepared: Prepared) -> Tensors:
    fallback = string(prepared.draft.fallback.model_dump_json())
    return {"fallback": fallback, "generates": np.array([prepared.request is not None])}


def _later_inputs(prepared: Prepared) -> Tensors:
    draft = prepared.draft
    request, knowrec = (None, prepared.request) if draft.method == "knowrec" else (prepared.request, None)
    favoured = request.favoured_ids if request else ()
    return {
        "draft": string(draft.model_dump_json()),
        "model_version": string(draft.model_version),
        "favoured_ids": np.array(favoured or [0], np.int32),
        "favour": np.array([request.favour if request and favoured else 0], np.float32),
        "repeat_penalty": np.array([(request or _PLACEHOLDER).repeat_penalty], np.float32),
        "candidates": np.array([(request or _PLACEHOLDER).candidates], np.int32),
        "knowrec_ids": (knowrec or _PLACEHOLDER).input_ids,
        "knowrec_output_len": np.array([knowrec.max_new_tokens if knowrec else 0], np.int32),
        **generator_inputs(request or _PLACEHOLDER, *_sizes(draft.llm)),
    }


@cache
def _sizes(llm: str) -> tuple[int, int]:
    config = json.loads((model_folder(llm) / "config.json").read_text())
    return config["vocab_size"], config["hidden_size"]
