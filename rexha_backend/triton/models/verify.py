"""Triton's `verify` model."""

from typing import Any

from rexha_backend.errors import RexhaError
from rexha_backend.explain.verify import VerifyStage
from rexha_backend.llm.contract import Ids
from rexha_backend.methods.base import Draft
from rexha_backend.triton.models.common import Tensors, answer_batch, open_workspace, string, text
from rexha_backend.types import Explanation


class VerifyModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        self._stage = VerifyStage(open_workspace(background=True))

    def execute(self, requests: list[Any]) -> list[Any]:
        return answer_batch(requests, _read, self._finish, _tensors)

    def finalize(self) -> None:
        self._stage.close()

    def _finish(self, batch: list[tuple[Draft, Ids | None]]) -> list[Explanation | RexhaError]:
        return self._stage.finish([draft for draft, _ in batch], [ids for _, ids in batch])


def _read(tensors: Tensors) -> tuple[Draft, Ids | None]:
    draft = Draft.model_validate_json(text(tensors["draft"]))
    # The ensemble sends both models' outputs.
    model = "knowrec_" if draft.method == "knowrec" and "knowrec_output_ids" in tensors else ""
    ids = tensors[f"{model}output_ids"][0, : tensors[f"{model}sequence_length"][0]]
    return draft, ids if tensors["generates"][0] else None


def _tensors(explanation: Explanation) -> Tensors:
    return {"explanation": string(explanation.model_dump_json()), "text": string(explanation.text)}
