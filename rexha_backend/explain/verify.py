"""The last stage: keeps the model's text only if it says what the plan says, and the quotes bear that out."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from cachetools import LRUCache

from rexha_backend.errors import RexhaError
from rexha_backend.explain.compose import Brief
from rexha_backend.explain.context import Draft, load_tokens
from rexha_backend.explain.describe import described, with_rating
from rexha_backend.explain.notes import Note, Plan, sentence
from rexha_backend.explain.wording import trace
from rexha_backend.llm.contract import Ids
from rexha_backend.plugins import load_policy
from rexha_backend.retrieval.entailment import Entailment
from rexha_backend.types import Explanation
from rexha_backend.workspace import Workspace

ENTAILED = 0.5


class VerifyStage:
    def __init__(self, workspace: Workspace) -> None:
        self._settings = workspace.settings
        self._policy = load_policy(workspace)
        # An item's notes recur for all its shoppers, so most checks are made once.
        self._entailed: LRUCache[tuple[str, str], bool] = LRUCache(50_000)

    @cached_property
    def _entailment(self) -> Entailment:
        return Entailment(self._settings.verifier, self._settings)

    def load(self) -> None:
        if self._settings.verify:
            _ = self._entailment

    def finish(
        self, drafts: Sequence[Draft], output_ids: Sequence[Ids | None]
    ) -> list[Explanation | RexhaError]:
        outputs = list(zip(drafts, output_ids, strict=True))
        worded = [(draft, ids) for draft, ids in outputs if not draft.knowrec]
        texts = ["" if ids is None else load_tokens(draft.llm).decode(ids).strip() for draft, ids in worded]
        finished = iter(self._finish_texts([draft.brief for draft, _ in worded], texts))
        return [
            _caught(self._describe, draft.brief, draft.knowrec, ids) if draft.knowrec else next(finished)
            for draft, ids in outputs
        ]

    def _finish_texts(self, briefs: Sequence[Brief], texts: Sequence[str]) -> list[Explanation | RexhaError]:
        traced = [self._trace(brief, text) for brief, text in zip(briefs, texts, strict=True)]
        if self._settings.verify:  # all at once, which is faster than one by one
            self._check(
                note
                for brief, said in zip(briefs, traced, strict=True)
                for note in said or (brief.plan.link, *brief.plan.notes[:2])
                if note
            )
        return [_caught(self._finish, *each) for each in zip(briefs, texts, traced, strict=True)]

    def close(self) -> None:
        self._policy.close()

    def _describe(self, brief: Brief, model: Path, output: Ids | None) -> Explanation:
        brief = self._with_true_caveats(brief)
        if output is not None and len(output):
            brief = with_rating(brief, model, output)
            explanation = described(brief, model, output, self._settings.verify)
            if explanation and (explanation := self._policy.review(explanation)).text:
                return explanation
        return self._policy.review(brief.extractive())

    def _with_true_caveats(self, brief: Brief) -> Brief:
        if not self._settings.verify:
            return brief
        complaints = tuple(each for each in brief.plan.complaints if self._supported(each.note))
        return brief.model_copy(update={"plan": brief.plan.model_copy(update={"complaints": complaints})})

    def _trace(self, brief: Brief, text: str) -> list[Note] | None:
        return trace(text, brief.plan) if brief.plan.notes and len(text) <= brief.query.max_length else None

    def _finish(self, brief: Brief, text: str, said: list[Note] | None) -> Explanation:
        verify, brief = self._settings.verify, self._with_true_caveats(brief)
        if text and (not verify or (said and all(self._supported(note) == note for note in said))):
            explanation = self._policy.review(brief.explanation(text, "generated", said or []))
            if explanation.text:
                return explanation
        if verify:
            brief = brief.model_copy(update={"plan": self.supported_plan(brief.plan)})
        return self._policy.review(brief.extractive())

    def supported_plan(self, plan: Plan) -> Plan:
        """The plan with its first two notes that their quotes entail."""
        notes: list[Note] = []
        for note in plan.notes:
            if len(notes) < 2 and (supported := self._supported(note)):
                notes.append(supported)
        # The link is about the first note, and goes if that does.
        linked = plan.link and notes and notes[0].says_the_same_as(plan.notes[0])
        link = self._supported(plan.link) if plan.link and linked else None
        return plan.model_copy(update={"notes": tuple(notes), "link": link})

    def _supported(self, note: Note) -> Note | None:
        """The note with only the quotes that entail it."""
        if note.voice == "catalogue":
            return note  # a fact is copied, not read
        self._check([note])
        evidence = tuple(each for each in note.evidence if self._entailed.get((each.quote, note.assertion())))
        voice = "one" if note.voice == "many" and len(evidence) < 2 else note.voice
        return note.model_copy(update={"evidence": evidence, "voice": voice}) if evidence else None

    def _check(self, notes: Iterable[Note]) -> None:
        read = (note for note in notes if note.voice != "catalogue")
        pairs = [(each.quote, note.assertion()) for note in read for each in note.evidence]
        if new := [pair for pair in pairs if pair not in self._entailed]:
            # The model was trained on whole sentences, and misjudges "GREAT TONE!!".
            scores = self._entailment.score(
                [(sentence(quote.lower().rstrip("! ")), claim) for quote, claim in new]
            )
            self._entailed.update(zip(new, (scores >= ENTAILED).tolist(), strict=True))


def _caught(finish: Callable[..., Explanation], *arguments: object) -> Explanation | RexhaError:
    try:
        return finish(*arguments)
    except RexhaError as error:
        return error
