"""The LLM summariser, which prunes each node's input and calls the model only for what is still too long."""

import re
import time
from collections.abc import Iterable, Sequence

from rexha_backend.llm.chat import ChatModel, open_chat_model
from rexha_backend.llm.endpoint import Reply, Turns
from rexha_backend.progress import progress
from rexha_backend.reading.reader import Reader
from rexha_backend.reading.sentences import split
from rexha_backend.settings import Settings
from rexha_backend.summaries.extractive import SUMMARY_CHARS, TITLE_CHARS, ExtractiveSummariser, select
from rexha_backend.summaries.summariser import Job, Summariser
from rexha_backend.words import clip

REPLY_TOKENS = 80
CHARS_PER_PART = 150  # of input that survives pruning, on average over a node's children
SHORT_REVIEW_CHARS = 120
DESCRIPTION_CHARS = 80
INSTRUCTIONS = {
    "item": "Summarise what these buyers like and dislike about the product, in two short sentences.",
    "user": "Summarise what this shopper likes and dislikes in products, in two short sentences.",
    "review": "Restate the opinion in this review in one short sentence.",
}
_SENTENCE_END = re.compile(r"""[.!?]["')]*$""")


def prompt(job: Job, lines: Iterable[str]) -> Turns:
    """Every line of users' text is one list entry, and the instruction has the last word."""
    heading = f"Reviews of {clip(job.title, TITLE_CHARS)}:" if job.title else "Reviews:"
    entries = "".join(f"\n- {line}" for line in lines)
    return [("system", "You summarise reviews."), ("user", f"{heading}{entries}\n\n{INSTRUCTIONS[job.kind]}")]


def _in_order(job: Job, chosen: str) -> str:
    """A model's sentences lean on each other ("However, ..."), so they keep their order."""
    lines = dict.fromkeys(line for text, _ in job.parts for line in text.splitlines())
    kept = set(chosen.splitlines())
    return "\n".join(line for line in lines if line in kept) or chosen


class LlmSummariser(ExtractiveSummariser):
    def __init__(
        self, model: ChatModel, name: str, context: int, reader: Reader, batch_size: int = 64
    ) -> None:
        super().__init__()
        self.recipe = f"llm-2 {super().recipe} {name} {context}"
        self._model, self._context, self.batch_size = model, context, batch_size
        self._reader = reader
        self._bar = progress("Summaries", unit="node")

    def leaf(self, summary: str, title: str = "", description: str = "") -> str:
        label = " ".join(filter(None, (clip(title, TITLE_CHARS), clip(description, DESCRIPTION_CHARS))))
        # One line for the whole review, so that the catalogue text is paid for once.
        return clip(f"{label}: {summary}", SUMMARY_CHARS) if label else super().leaf(summary)

    def summarise(self, jobs: Sequence[Job]) -> list[str]:
        # These stand wherever the model is not needed, or says nothing.
        texts = list(map(_in_order, jobs, super().summarise(jobs)))
        asked = {number: turns for number, job in enumerate(jobs) if (turns := self._question(job))}
        started = time.monotonic()
        for _ in range(2):  # an empty reply is asked for once more
            replies = self._model.complete_many(asked.values(), REPLY_TOKENS) if asked else []
            for number, reply in zip(list(asked), replies, strict=True):
                if text := self._accept(reply):
                    texts[number] = text
                if reply.text:
                    self.usage.fallbacks += not text
                    del asked[number]
        self.usage.fallbacks += len(asked)
        self.usage.seconds += time.monotonic() - started
        self._bar.update(len(jobs))
        return texts

    def close(self) -> None:
        self._bar.close()
        self._model.close()

    def _question(self, job: Job) -> Turns | None:
        """None when the input, less its repetitions, is already as short as a summary."""
        distinct = select(job.parts, 2 * SUMMARY_CHARS + 1)  # room for any one line past a full summary
        if len("\n".join(distinct)) <= (SHORT_REVIEW_CHARS if job.kind == "review" else SUMMARY_CHARS):
            return None
        budget = min(max(SUMMARY_CHARS, CHARS_PER_PART * len(job.parts)), 8 * self._context)
        while budget > 0:
            turns = prompt(job, select(job.parts, budget))
            if self._model.count(turns) + REPLY_TOKENS <= self._context:
                return turns
            budget = budget * 3 // 4
        return None

    def _accept(self, reply: Reply) -> str:
        """The reply as one sentence a line, without a sentence that was cut short."""
        self.usage.count(reply)
        printable = "".join(c if c.isprintable() else " " for c in reply.text[: 8 * REPLY_TOKENS])
        (judged,) = self._reader.judge([split(printable)])  # a model may invent a health claim
        lines = [each.text for each in judged if not (each.is_harmful or each.has("health"))]
        if reply.truncated and lines and not _SENTENCE_END.search(lines[-1]):
            lines.pop()
        return "\n".join(dict.fromkeys(clip(line, SUMMARY_CHARS) for line in lines))


def open_summariser(settings: Settings, stand_in: ChatModel | None = None) -> Summariser:
    if not settings.has_strong_writer:
        return ExtractiveSummariser()
    batch_size = 64 if settings.summariser == "local" else 16 * settings.endpoint_concurrency
    return LlmSummariser(
        *open_chat_model(settings, stand_in), settings.summariser_context, Reader(settings), batch_size
    )
