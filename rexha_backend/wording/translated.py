"""The composed text in a language other than English: the plan, in frames from a message catalogue.

A quote or a statement follows a colon, so that no language's grammar has to bend it.
"""

from collections.abc import Iterator
from itertools import pairwise

from rexha_backend.languages.messages import Messages
from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.types import Explanation
from rexha_backend.wording.compose import Wording
from rexha_backend.wording.explanation import TOO_SHORT, explanation_of

SEVERAL = 4  # sure supporters
MARGIN, WORTH_COUNTING = 0.7, 5  # a text gives this share of the sure ones, if that is this many


def translated_explanation(plan: Plan) -> Explanation:
    frames = _Frames(plan.language)
    fitting = (each for each in frames.wordings(plan) if len(each.text) <= plan.query.max_length)
    if wording := next(fitting, None):
        explanation = explanation_of(plan, wording, "extractive")
    else:
        explanation = explanation_of(plan, Wording("", "", []), "none", plan.notice or TOO_SHORT)
    caveats = tuple(
        caveat.model_copy(update={"text": frames.complaint(planned)})
        for caveat, planned in zip(explanation.caveats, plan.caveats, strict=True)
    )
    of_reviews = bool(plan.highlights or plan.drawback)
    made = disclosure(plan.language, of_reviews, explanation.personalised) if wording else ""
    return explanation.model_copy(update={"caveats": caveats, "disclosure": made})


def disclosure(language: str, of_reviews: bool = True, personalised: bool = False) -> str:
    messages = Messages(language)
    if of_reviews:
        sentences = [messages.gettext("Prepared by AI from customer reviews.")]
    else:
        sentences = [messages.gettext("From the shop's catalogue.")]
    if personalised:
        sentences.append(messages.gettext("Chosen for you from your activity or interests."))
    return messages.joined(sentences)


class _Frames:
    def __init__(self, language: str) -> None:
        self._messages = Messages(language)

    def wordings(self, plan: Plan) -> Iterator[Wording]:
        """The fullest first. The later reasons go first, then a fact, then the drawback, then the frame."""
        for drawback in dict.fromkeys([plan.drawback, None]):
            for facts in dict.fromkeys([plan.facts[:1], ()]):
                for count in range(len(plan.highlights), 0, -1):
                    update = {"highlights": plan.highlights[:count], "drawback": drawback, "facts": facts}
                    yield self._wording(plan.model_copy(update=update))
        for lead in plan.highlights[:1]:
            yield Wording(self._words(lead) if lead.quoted else lead.claim.text, lead.label, [lead.claim])
            yield Wording(self._quoted(lead.label) if lead.quoted else lead.label, lead.label, [lead.claim])
        if plan.facts and not plan.highlights:
            for drawback in dict.fromkeys([plan.drawback, None]):
                for facts in (plan.facts, *((fact,) for fact in plan.facts)):
                    yield self._wording(plan.model_copy(update={"facts": facts, "drawback": drawback}))

    def complaint(self, highlight: PlannedHighlight) -> str:
        if highlight.foreign:
            return highlight.claim.text
        if highlight.quoted:
            return self._messages.gettext(
                "There are complaints like this: {words}", words=self._words(highlight)
            )
        return self._messages.gettext("Some reviewers complain: {words}", words=self._words(highlight))

    def _wording(self, plan: Plan) -> Wording:
        told = plan.highlights
        sentences = [self._lead(each) for each in told[:1]]
        sentences += [self._further(each, previous) for previous, each in pairwise(told)]
        sentences += [fact.claim.text for fact in plan.facts]
        claims = [*(each.claim for each in told), *(fact.claim for fact in plan.facts)]
        if plan.drawback:
            sentences.append(self._drawback(plan.drawback))
            claims.append(plan.drawback.claim)
        return Wording(self._messages.joined(sentences), (told or plan.facts)[0].label, claims)

    def _lead(self, lead: PlannedHighlight) -> str:
        messages, words, sure = self._messages, self._words(lead), lead.reviewers - lead.doubtful
        if (least := int(MARGIN * sure)) >= WORTH_COUNTING and not lead.quoted:
            return messages.ngettext(
                "At least {count} reviewer says: {words}",
                "At least {count} reviewers say: {words}",
                least,
                words=words,
            )
        # Those near a quote may share none of its details, so it speaks only for its author.
        if lead.quoted or lead.reviewers == 1:
            return messages.gettext("One reviewer writes: {words}", words=words)
        if sure >= SEVERAL:
            return messages.gettext("Several reviewers say: {words}", words=words)
        return messages.gettext("Some reviewers say: {words}", words=words)

    def _further(self, highlight: PlannedHighlight, previous: PlannedHighlight) -> str:
        messages, words = self._messages, self._words(highlight)
        if not highlight.quoted and highlight.reviewers > 1:
            return messages.gettext("Some add: {words}", words=words)
        same_review = previous.claim.evidence[0].id == highlight.claim.evidence[0].id
        if not (previous.quoted or previous.reviewers == 1):
            return messages.gettext("One reviewer writes: {words}", words=words)
        if same_review or (highlight.author is not None and highlight.author == previous.author):
            return messages.gettext("The same reviewer adds: {words}", words=words)
        return messages.gettext("Another adds: {words}", words=words)

    def _drawback(self, highlight: PlannedHighlight) -> str:
        if highlight.foreign:
            return highlight.claim.text
        words = self._words(highlight)
        if highlight.quoted:
            return self._messages.gettext("But there are complaints like this: {words}", words=words)
        return self._messages.gettext("But some reviewers complain: {words}", words=words)

    def _words(self, highlight: PlannedHighlight) -> str:
        if highlight.quoted:
            quote = self._quoted(highlight.claim.text.rstrip(".\u3002 "))
            return self._messages.gettext("{sentence}.", sentence=quote)
        return self._messages.gettext("{sentence}.", sentence=highlight.statement)

    def _quoted(self, text: str) -> str:
        return self._messages.gettext("\u201c{quote}\u201d", quote=text)
