"""Triton's `knowrec` model."""

from concurrent.futures import Future
from pathlib import Path

import numpy as np

from rexha_backend.llm.contract import Ids, Request
from rexha_backend.methods.knowrec.card import load_model
from rexha_backend.triton.models.common import Tensors, text
from rexha_backend.triton.models.generator import GeneratorModel


class KnowRecModel(GeneratorModel):
    def submit(self, tensors: Tensors, priority: int) -> Future[Ids]:
        if not (length := int(tensors["knowrec_output_len"])):  # an ensemble cannot skip a step
            nothing: Future[Ids] = Future()
            nothing.set_result(np.empty(0, np.int32))
            return nothing
        version = text(tensors["model_version"])
        inputs, _ = load_model(Path(self.stage.model(version, "knowrec")))
        request = Request(tensors["knowrec_ids"].copy(), length, inputs.end_id, priority=priority)
        return self.stage.submit(version, request, "knowrec")
