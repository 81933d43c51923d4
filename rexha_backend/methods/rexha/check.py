"""The check of a generated text: it says the plan, each statement on the right people's word, and no more."""

from rexha_backend.methods.base import Entails
from rexha_backend.methods.rexha.prompt import SLOT, slots
from rexha_backend.planning.plan import Plan, PlannedHighlight
from rexha_backend.reading.sentences import split
from rexha_backend.wording.compose import NUM_STYLES, Wording, sentences_of, word_plan
from rexha_backend.words import capitalised, sentence, stems, words


def fill(text: str, plan: Plan) -> str:
    filled = slots(plan)
    return capitalised(SLOT.sub(lambda slot: filled.get(slot.group(), ""), text))


def checked(text: str, plan: Plan, entails: Entails) -> Wording | None:
    """`text`, which has slots, as it may be served.

    A sentence tells one highlight: first the lead, then any of the others, and last the drawback.
    """
    written = split(text)
    if SLOT.findall(text) != list(slots(plan)) or " ".join(written) != text or not text.endswith("."):
        return None
    filled = [fill(each, plan) for each in written]
    told = [plan.highlights[0]]
    for each in filled[1 : -1 if plan.drawback else None]:
        told += [
            highlight for highlight in plan.highlights if highlight not in told and _states(each, highlight)
        ][:1]
    said = plan.model_copy(update={"highlights": tuple(told)})
    highlights = [*told, *([plan.drawback] if plan.drawback else [])]
    if len(highlights) != len(filled):
        return None
    styles = [sentences_of(said, style) for style in range(NUM_STYLES)]
    for each, *composed in zip(filled, *styles, strict=True):
        # It has the words that all the composed forms of this sentence have, and none that they all lack.
        forms, own = [stems(form, 1) for form in composed], stems(each, 1)
        wordy = len(words(each)) > max(len(words(form)) for form in composed)
        if wordy or not frozenset.intersection(*forms) <= own <= frozenset.union(*forms):
            return None
    # The right words in the wrong order can still say something else.
    pairs = [
        (each, sentence(highlight.statement)) for each, highlight in zip(filled, highlights, strict=True)
    ]
    return word_plan(said, 0)._replace(text=" ".join(filled)) if all(entails(pairs)) else None


def _states(text: str, highlight: PlannedHighlight) -> bool:
    return stems(highlight.statement, 1) <= stems(text, 1)
