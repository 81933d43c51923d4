"""The `context` model of an exported repository, whose generator holds one fixed language model."""

import json
from typing import Any

from rexha_backend.errors import NotReady
from rexha_backend.triton.models.common import failure
from rexha_backend.triton.models.context import ContextModel
from rexha_backend.versions import active_version
from rexha_backend.workspace import Workspace


class PinnedContextModel(ContextModel):
    def initialize(self, arguments: dict[str, str]) -> None:
        super().initialize(arguments)
        self._exported_llm = json.loads(arguments["model_config"])["parameters"]["llm"]["string_value"]
        self._own_workspace = Workspace()

    def execute(self, requests: list[Any]) -> list[Any]:
        version = active_version(self._own_workspace)
        if version.llm_key == self._exported_llm:
            return super().execute(requests)
        # Its prompts and soft tokens would mean nothing to the engine, and nothing else would notice.
        error = NotReady(
            f"Model version {version.id} has another language model than the exported engine. "
            "Export it, or switch back with `rexha versions`."
        )
        return [failure(error) for _ in requests]
