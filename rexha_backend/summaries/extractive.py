"""The extractive summariser: the few sentences that best cover what a node's children agree on."""

import re
from collections import Counter
from collections.abc import Sequence

from rexha_backend.summaries.summariser import Job, Summariser
from rexha_backend.words import NEGATION, clip, stems

SUMMARY_CHARS = 400
TITLE_CHARS = 60
LINE_COST = 40  # added to a line's length, so that a two-word line does not win on brevity alone
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+")


def paragraph(text: str) -> str:
    """A node's lines as prose."""
    return " ".join(f"{line}." if line[-1].isalnum() else line for line in text.splitlines() if line)


def _terms(line: str) -> frozenset[str]:
    """A denial has terms of its own, or it would pass for a repeat of its opposite."""
    return frozenset(f"not {stem}" for stem in stems(line)) if NEGATION.search(line) else stems(line)


def select(parts: Sequence[tuple[str, int]], budget: int) -> list[str]:
    """Lines of at most `budget` characters in all, best first, by greedy weighted coverage of their words.

    A word counts for the square of the leaves beneath the parts that use it, so agreement outweighs variety.
    A line that adds no word, or has only one, is left out, whatever the budget.
    """
    support: Counter[str] = Counter()
    lines: dict[str, frozenset[str]] = {}
    for text, leaves in parts:
        own = {line: _terms(line) for line in text.splitlines()}
        support.update(dict.fromkeys(frozenset().union(*own.values()), leaves))
        lines |= own
    worth = {word: leaves**2 for word, leaves in support.items()}
    terse = {line for line, words in lines.items() if len(words) < 2}
    chosen: list[str] = []
    while lines := {line: words for line, words in lines.items() if len(line) <= budget}:
        best = max(lines, key=lambda line: sum(map(worth.__getitem__, lines[line])) / (len(line) + LINE_COST))
        chosen.append(best)
        budget -= len(best) + 1
        covered = lines[best]
        lines = {line: new for line, words in lines.items() if (new := words - covered) and line not in terse}
    return chosen or [clip(parts[0][0], budget)]


class ExtractiveSummariser(Summariser):
    recipe = "extractive-4"
    batch_size = 20_000

    def leaf(self, summary: str, title: str = "", description: str = "") -> str:
        label = clip(title or description, TITLE_CHARS)
        lines = _BETWEEN_SENTENCES.split(summary.strip())
        return "\n".join(clip(f"{label}: {line}" if label else line, SUMMARY_CHARS) for line in lines)

    def summarise(self, jobs: Sequence[Job]) -> list[str]:
        self.usage.nodes += len(jobs)
        return ["\n".join(select(job.parts, SUMMARY_CHARS)) for job in jobs]
