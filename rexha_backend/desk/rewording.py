"""An editor's own words for a highlight: their form, whether the quotes bear them out, and their sources."""

from collections.abc import Iterable

from rexha_backend.errors import InvalidInput, Unavailable
from rexha_backend.highlights.checker import THRESHOLDS, Checker, Question
from rexha_backend.highlights.gate import MAX_STATEMENT
from rexha_backend.highlights.highlight import MAX_LABEL, Highlight, names
from rexha_backend.languages import ENGLISH
from rexha_backend.plugins import Policy
from rexha_backend.reading.sentences import has_address_or_code
from rexha_backend.store import Connection
from rexha_backend.store.edits import Grounds, family_review_texts, review_texts
from rexha_backend.words import NOUN_PHRASE, WORD, capitalised, numbers, stems, words

MOST_CHECKED = 12  # quotes
MOST_SUPPORTERS = 50  # reviews recorded for the highlight
LENDERS = 5  # old reviews recorded for each phrase, and as many new ones
RUN = 3  # words in a row that count as a phrase
SHORTEST_WORD = 3  # letters; "is" and "of" are nobody's words


def as_clause(text: str, highlight: Highlight, title: str) -> str:
    """So that it reads well after "12 reviewers say". A name keeps its capital."""
    clause = _one_line(text, "text", MAX_STATEMENT)
    if highlight.named:  # a sheet's cell holds its whole sentence
        clause = clause.removeprefix(highlight.text.removesuffix(f"{highlight.statement}."))
        if not NOUN_PHRASE.fullmatch(clause) or clause.lower().startswith("the "):
            raise InvalidInput('A feature\'s text is its name: five plain words at most, without "the".')
    first = WORD.findall(clause)[0]
    quoted = [WORD.findall(source.quote) for source in highlight.sources]
    # Every word of a title may have a capital, so it counts only if no reviewer does without.
    capitals = {word for sentence in quoted for word in sentence[1:]} | set(WORD.findall(title))
    is_name = first in capitals and not any(first.lower() in sentence for sentence in quoted)
    keeps = (is_name and first not in ("The", "A", "An")) or first[1:] != first[1:].lower()
    return clause if keeps else clause[0].lower() + clause[1:]


def as_label(text: str) -> str:
    return capitalised(_one_line(text, "label", MAX_LABEL))


def _one_line(text: str, name: str, most: int) -> str:
    line = " ".join(text.split()).rstrip(".!?\u3002 ")
    if len(line) > most:
        raise InvalidInput(f"A highlight's {name} has at most {most} characters, and this has {len(line):,}.")
    if not (line.isprintable() and any(map(str.isalpha, line))) or has_address_or_code(line):
        raise InvalidInput(f"A highlight's {name} is plain words, without markup, links, addresses or codes.")
    return line


def doubts(highlight: Highlight, checker: Checker, policy: Policy) -> list[str]:
    """What the editor should know of a highlight that they have reworded."""
    found = []
    quotes = " ".join(source.quote for source in highlight.sources)
    if highlight.named:
        found += (
            [] if names(quotes, highlight.statement) else ["Its quotes do not have all of this name's words."]
        )
    elif not highlight.quoted and highlight.language == ENGLISH == highlight.sources[0].language:
        found += _unsupported(highlight, checker)
    elif not highlight.quoted:
        found.append("The checker reads only English, so this wording has not been compared with its quotes.")
    if strange := numbers(f"{highlight.text} {highlight.label}") - numbers(quotes):
        found.append(f"No quote has the number {min(strange)}.")
    if stems(highlight.label, 3).isdisjoint(stems(f"{highlight.text} {quotes}", 3)):
        found.append("The label shares no word with the text or its quotes.")
    if not policy.screen([highlight], "review")[0]:
        found.append("Shoppers will not see it, because its words or all of its quotes are blocked.")
    return found


def _unsupported(highlight: Highlight, checker: Checker) -> list[str]:
    english = [each for each in highlight.sources if each.language == ENGLISH][:MOST_CHECKED]
    asked = [Question.supports(each.quote, highlight.statement) for each in english]
    try:
        answers = checker.probabilities(set(asked))
    except Unavailable:
        return ["The checker could not be loaded, so this wording has not been compared with its quotes."]
    agreeing = sum(answers[question] >= THRESHOLDS["supports"] for question in asked)
    if 2 * agreeing > len(asked):
        return []
    if len(asked) == 1:
        return ["Its quote does not support this wording."]
    share = f"Only {agreeing}" if agreeing else "None"
    return [
        f"{share} of the {len(asked)} quotes checked {'support' if agreeing > 1 else 'supports'} this "
        f"wording, but shoppers are told that {highlight.reviewers:,} reviewers say it."
    ]


def grounds_of(conn: Connection, highlight: Highlight, item_key: int) -> Grounds:
    """The highlight's own reviews, then for each word and phrase of it the item's reviews that have it.

    An editor reads whole reviews and may copy from any. Once no review of some group is left, the rewording
    would be all that keeps those words.
    """
    supporters = review_texts(conn, (source.review_id for source in highlight.sources[:MOST_SUPPORTERS]))
    lenders: dict[str, list[tuple[str, str]]] = {
        phrase: [] for phrase in _phrases([highlight.text, highlight.label])
    }
    for review in family_review_texts(conn, item_key):
        text = _spaced(words(f"{review.title}\n{review.text}"))
        for phrase in filter(text.__contains__, lenders):
            lenders[phrase].append((review.id, review.digest))
    groups = [{review.id: review.digest for review in supporters.values()}]
    # The oldest outlast a restore, and the newest outlast a shop's clearing out of old reviews.
    groups += [dict(found[:LENDERS] + found[-LENDERS:]) for found in lenders.values()]
    return list({frozenset(group): group for group in groups if group}.values())


def _phrases(texts: Iterable[str]) -> list[str]:
    return [
        _spaced(own[at : at + length])
        for own in map(words, texts)
        for length in (1, RUN)
        for at in range(len(own) - length + 1)
        if length > 1 or len(own[at]) >= SHORTEST_WORD or own[at].isdigit()
    ]


def _spaced(run: list[str]) -> str:
    """So that only whole words match."""
    return f" {' '.join(run)} "
