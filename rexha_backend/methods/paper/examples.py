"""Training examples for the paper's prompt. The answer is a reference, or a held-out review's summary."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from rexha_backend.errors import RexhaError, Unavailable
from rexha_backend.llm.example import STRANGERS, Example
from rexha_backend.llm.tokens import Tokens
from rexha_backend.lookup.catalogue import Catalogue
from rexha_backend.methods.paper.prompt import paper_prompt, particular
from rexha_backend.store.database import batched
from rexha_backend.store.targets import Target
from rexha_backend.types import Query
from rexha_backend.workspace import Workspace


def paper_examples(snapshot: Workspace, targets: Sequence[Target], tokens: Tokens) -> Iterator[Example]:
    settings = snapshot.settings
    frozen = not settings.lora_rank  # such a model can learn nothing from a prompt without soft tokens
    with closing(Catalogue(snapshot)) as catalogue:
        for batch in batched(enumerate(targets, start=1), 64):
            queries = [
                Query(
                    user_id=target.user_id,
                    item_id=target.item_id,
                    personalise=frozen or number % STRANGERS != 0,
                )
                for number, target in batch
            ]
            for (_, target), pair in zip(batch, catalogue.lookup(queries), strict=True):
                if isinstance(pair, RexhaError):
                    raise pair
                if pair.degraded:
                    raise Unavailable("Milvus is down, so the examples would lack their retrieved opinions.")
                prompt = paper_prompt(pair, tokens, pair.embeddings is not None, settings)
                answer = np.array(tokens.encode_answer(target.answer)[: settings.max_new_tokens], np.int32)
                yield Example(prompt, answer, pair.embeddings, particular(pair, prompt, tokens))
