"""Makes a plan fit for a language other than English, and tells of dangers across languages."""

from rexha_backend.highlights.highlight import Highlight
from rexha_backend.languages import ENGLISH, NAMES
from rexha_backend.languages.messages import Messages
from rexha_backend.lookup.facts import Fact
from rexha_backend.lookup.pair import Pair
from rexha_backend.planning.fact_clauses import MORE
from rexha_backend.planning.facts import NO_POINTS
from rexha_backend.planning.plan import Plan, PlannedClaim, PlannedFact, PlannedHighlight
from rexha_backend.plugins import Policy
from rexha_backend.words import capitalised, count_words, stems

# The merit that a quote needs to follow the lead, and to follow one that has less than that itself.
GOOD_QUOTE, PLAIN_QUOTE = 3.0, -0.8
SAFE_QUOTE = 0.15  # the risk up to which it may follow
JARRING = 7  # letters, from which a word jars in two quotes


def translated_plan(plan: Plan, pair: Pair) -> Plan:
    """Without the parts that only English has words for: a link through a fact, and a list cut short."""
    facts = [fact for fact in plan.facts if not fact.value.endswith(MORE)]
    only_praise = plan.highlights and plan.highlights[0].polarity > 0 and not plan.drawback
    # Few complaints can be quoted, so the rating keeps a text from flattering.
    if (plan.fit == "poor" and plan.facts) or (plan.fit == "mixed" and only_praise):
        facts = [_rating(pair)]
    notice = "" if plan.highlights or facts else plan.notice or NO_POINTS.format(NAMES[plan.language])
    return plan.model_copy(update={"facts": tuple(facts), "fact_link": None, "notice": notice})


def is_poor_quote(highlight: Highlight) -> bool:
    """Only a quote outside English has a merit that tells."""
    is_good = highlight.is_shared and not highlight.broad and highlight.merit >= GOOD_QUOTE
    return highlight.quoted and highlight.language != ENGLISH and not is_good


def is_spare_quote(quote: Highlight, lead: Highlight) -> bool:
    """One bad quote spoils a text. But a lead that says little gains from a plain second that is sound."""
    if quote.language == ENGLISH:
        return False
    if quote.risk > SAFE_QUOTE or stems(quote.text, JARRING) & stems(lead.text, JARRING):
        return True
    return quote.merit < PLAIN_QUOTE if is_poor_quote(lead) else is_poor_quote(quote)


def foreign_danger(pair: Pair, policy: Policy) -> PlannedHighlight | None:
    """The safety complaint that most authors make in other languages, with none of their words."""
    user_key = pair.user.key if pair.user else None
    shown = filter(pair.item.may_show, filter(None, policy.screen(pair.foreign_dangers, "review")))
    foreign = (_with_foreign_sources(each, pair.language) for each in shown)
    news = [each for each in foreign if each.sources and each.cited(without_user=user_key)]
    if not news:
        return None
    danger = max(news, key=lambda each: each.reviewers)
    label, text = _danger_words(pair.language, danger.reviewers)
    return PlannedHighlight(
        id=danger.id,
        label=label,
        statement=text,
        polarity=-1,
        quoted=False,
        reviewers=danger.reviewers,
        claim=PlannedClaim(about="item", text=text, evidence=danger.cited(without_user=user_key)),
        why="safety",
        foreign=True,
    )


def _with_foreign_sources(highlight: Highlight, language: str) -> Highlight:
    """Without those in the text's `language`, and those that only a vector puts near it."""
    vouched = filter(highlight.is_vouched_for_by, highlight.sources)
    sources = tuple(each for each in vouched if each.language != language)
    return highlight.model_copy(update={"sources": sources})


def _danger_words(language: str, count: int) -> tuple[str, str]:
    """The label and the sentence."""
    if language == ENGLISH:
        who = "one reviewer reports" if count == 1 else f"{count_words(count)} reviewers report"
        return "Safety", capitalised(f"{who} a safety problem, in another language.")
    messages = Messages(language)
    return messages.gettext("Safety"), messages.ngettext(
        "{count} reviewer reports a safety problem, in another language.",
        "{count} reviewers report a safety problem, in another language.",
        count,
    )


def _rating(pair: Pair) -> PlannedFact:
    messages, tally = Messages(pair.language), pair.item.tally
    mean, best = round(tally.mean_rating or 0, 1), pair.rating_scale[1]
    text = messages.ngettext(
        "Mean rating: {mean} out of {best}, from {count} rating.",
        "Mean rating: {mean} out of {best}, from {count} ratings.",
        sum(tally.ratings.values()),
        mean=messages.number(mean),
        best=messages.number(best),
    )
    fact = Fact.of_rating(f"{mean:.1f} out of {best:g}")
    claim = PlannedClaim(about="item", text=text, evidence=(fact.evidence(pair.query.item_id),))
    return PlannedFact(relation=fact.relation, value=fact.value, claim=claim)
