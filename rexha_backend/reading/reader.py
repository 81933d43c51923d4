"""The learned reader: what each sentence praises or blames, and whether it may be used."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from rexha_backend.adapters import shipped
from rexha_backend.languages import ENGLISH
from rexha_backend.reading.matcher import Matcher
from rexha_backend.reading.opinions import Mention, Opinion, Reading
from rexha_backend.reading.sentences import has_address_or_code, split_review
from rexha_backend.reading.tagger import BLAMED, PRAISED, Place, Tagger, word_vectors
from rexha_backend.reading.windows import FORBIDDING, LONGEST, SENTENCE_SCORES, TOKEN_SCORES, windows
from rexha_backend.retrieval.bert import Bert
from rexha_backend.settings import Settings
from rexha_backend.store.database import batched

MAX_QUOTE = 320  # characters
MAX_SUMMARY = 220
AT_ONCE = 128  # reviews, all of whose tokens' states are held

# The probability from which a sentence is taken to be so. Chosen on the training domains' held-out reviews.
THRESHOLDS = {"praise": 0.8, "complaint": 0.75, "forbidden": 0.35, "safety": 0.3, "health": 0.2}
FAINT = 0.12  # from here, a sentence may still be found to support a statement
# One wrong sentence of these kinds costs more than many that are lost.
HARMFUL, HARMFUL_THRESHOLD = ("promo", "abuse", "private", "order", "foreign"), 0.2
NOT_THIS_ITEM = ("other", "wish", "reply")

_WITHIN_WORD = re.compile(r"\w\w|\w['\u2019]\w|(?<=\w)['\u2019]\w")
_WORD_END = re.compile(r"[\w'\u2019-]*")
_PUNCTUATION = " ,.;:!-\u00a1\u3001\u3002\uff01\uff0c"


class Sentence(NamedTuple):
    text: str
    scores: dict[str, float]  # SENTENCE_SCORES
    tokens: np.ndarray  # [tokens, TOKEN_SCORES]
    offsets: list[tuple[int, int]]
    whole: bool  # none of it was too far out to be read
    ids: list[int]
    states: np.ndarray  # float16 [tokens, width]
    language: str = ENGLISH

    def has(self, name: str) -> bool:
        return self.scores[name] >= THRESHOLDS[name]

    @property
    def is_harmful(self) -> bool:
        flagged = sum(self.scores[name] for name in HARMFUL) >= HARMFUL_THRESHOLD
        return flagged or has_address_or_code(self.text)

    @property
    def may_be_quoted(self) -> bool:
        return self.whole and len(self.text) <= MAX_QUOTE and not self.is_harmful

    @property
    def may_be_used(self) -> bool:
        return self.may_be_quoted and not self.has("forbidden")

    @property
    def may_name_features(self) -> bool:
        return self.may_be_used and (self.scores["praise"] >= FAINT or self.has("complaint"))


class Reader:
    """Loads its models on first use. A review's reading never depends on the reviews that come with it."""

    def __init__(self, settings: Settings, adapter: str = "reader", matcher: Matcher | None = None) -> None:
        self._settings, self._adapter = settings, shipped(adapter)
        self._scores = (*SENTENCE_SCORES, *self._adapter.metadata.get("further_scores", "").split())
        self.matcher = matcher or Matcher(settings)
        self.recipe = f"reader-3 {self._adapter.digest} {self.matcher.adapter.digest}"
        self._is_tagged = adapter == "reader"  # the tagger knows only that one's states
        self.recipe += f" {shipped('tagger').digest}" if self._is_tagged else ""

    @cached_property
    def _bert(self) -> Bert:
        folder = self._adapter.merged(self._settings)
        bert = Bert(folder, self._settings, LONGEST, first_token=False, head=("scores",))
        bert.tokenizer.no_truncation()
        return bert

    @cached_property
    def _tagger(self) -> Tagger:
        return Tagger()

    def read(self, reviews: Sequence[tuple[str, str]]) -> list[Reading]:
        """A review is its title and its text."""
        parts = ([split_review(title, text) for title, text in part] for part in batched(reviews, AT_ONCE))
        return [reading for part in parts for reading in self.readings(self.judge(part))]

    def readings(self, judged: Sequence[Sequence[Sentence]]) -> list[Reading]:
        found = [
            tuple(dict.fromkeys(o for each in review for o in self._opinions(each))) for review in judged
        ]
        spans = [opinion[:3] for opinions in found for opinion in opinions]
        vectors = iter(self.matcher.of_spans(spans).astype(np.float16) if spans else ())
        return [
            Reading(
                _summary(sentences, opinions),
                opinions,
                b"".join(next(vectors).tobytes() for _ in opinions),
                any(max(each.scores[name] for name in ("health", "private")) > 0.5 for each in sentences),
            )
            for sentences, opinions in zip(judged, found, strict=True)
        ]

    def _opinions(self, sentence: Sentence) -> list[Opinion]:
        opinions = list(_opinions(sentence))
        if not (self._is_tagged and sentence.may_name_features):
            return opinions
        return _with_mentions(opinions, self._tagger.mentions(*self.words_of(sentence)))

    def words_of(self, sentence: Sentence) -> tuple[list[Place], np.ndarray]:
        """For the tagger. The reader's states have lost much of which word it was, so its embedding joins."""
        return word_vectors(
            sentence.text, sentence.offsets, [sentence.states, self._bert.words[sentence.ids]]
        )

    def judge(self, reviews: Sequence[Sequence[str]]) -> list[list[Sentence]]:
        """Scores each sentence among those of its review."""
        judged: list[list[Sentence]] = [[] for _ in reviews]
        if not any(reviews):
            return judged
        tokenizer, tables = self._bert.tokenizer, self._bert.tables
        first, separator = tokenizer.encode("").ids
        encoded = [[tokenizer.encode(text, add_special_tokens=False) for text in one] for one in reviews]
        packed = [
            (review, window)
            for review, encodings in enumerate(encoded)
            for window in windows([encoding.ids for encoding in encodings], first, separator)
        ]

        def finish(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            logits = np.einsum("tw,sw->ts", states, tables["scores_weight"]) + tables["scores_bias"]
            return logits, states.astype(np.float16)

        outputs = self._bert.run_tokens([(window.ids, [0] * len(window.ids)) for _, window in packed], finish)
        for (review, window), (rows, states) in zip(packed, outputs, strict=True):
            for number, place in window.sentences:
                of_tokens, of_sentence = np.split(rows[place], [len(TOKEN_SCORES)], axis=1)
                pooled = expit(logsumexp(of_sentence, axis=0) - np.log(len(of_sentence)))
                scores = dict(zip(self._scores, pooled.tolist(), strict=True))
                # Two estimates of the same thing, whose errors partly cancel.
                scores["forbidden"] = (
                    scores["forbidden"] + min(1, sum(scores[name] for name in FORBIDDING))
                ) / 2
                offsets = encoded[review][number].offsets
                whole = len(offsets) == len(of_tokens)
                judged[review].append(
                    Sentence(
                        reviews[review][number],
                        scores,
                        expit(of_tokens),
                        offsets,
                        whole,
                        window.ids[place],
                        states[place],
                    )
                )
        return judged


def _opinions(sentence: Sentence) -> Iterator[Opinion]:
    safety = sentence.has("safety") and all(sentence.scores[name] < 0.5 for name in NOT_THIS_ITEM)
    # A danger still counts when it is told as past, or beside the parcel.
    if not (sentence.may_be_quoted if safety else sentence.may_be_used):
        if safety:
            yield Opinion("", 0, 0, -1, safety=True)
        return
    for name, polarity in (("praise", 1), ("complaint", -1)):
        dangerous = safety and polarity < 0
        faint = not (dangerous or sentence.has(name))
        if dangerous or (sentence.scores[name] >= FAINT and not safety):
            for tokens in _spans(sentence, TOKEN_SCORES.index(f"{name}_span")):
                generic = float(sentence.tokens[tokens, TOKEN_SCORES.index("generic")].mean())
                strength = sentence.scores[name] * (1 - generic) * (1 - sentence.scores["forbidden"])
                yield Opinion(
                    sentence.text,
                    *_whole_words(sentence, tokens),
                    polarity,
                    generic=generic > 0.5 and not dangerous,
                    safety=dangerous,
                    health=sentence.has("health"),
                    strength=round(strength, 2),
                    faint=faint,
                    language=sentence.language,
                    quotable=round(sentence.scores.get("quotable", 0.0), 2),
                )


def _with_mentions(opinions: list[Opinion], mentions: Sequence[Mention]) -> list[Opinion]:
    """Each goes to the nearest span that judges its way, if the reader found one."""
    for mention in mentions:
        polarity = {PRAISED: 1, BLAMED: -1}.get(mention.mark)
        distances = {
            at: max(each.start - mention.end, mention.start - each.end)
            for at, each in enumerate(opinions)
            if polarity in (None, each.polarity)
        }
        if distances:
            at = min(distances, key=distances.__getitem__)
            opinions[at] = opinions[at]._replace(mentions=(*opinions[at].mentions, mention))
    return opinions


def _spans(sentence: Sentence, column: int) -> list[list[int]]:
    """The tokens of each span. A sentence that judges has at least one."""
    inside = sentence.tokens[:, column]
    chosen = np.flatnonzero(inside >= min(0.45, 0.6 * inside.max())).tolist()
    runs = [[chosen[0]]]
    for before, token in pairwise(chosen):
        starts = sentence.tokens[token, TOKEN_SCORES.index("span_start")] > 0.6
        # With no word or comma between them, a piece such as "the lid is" belongs to what follows.
        if token - before > 2 or (starts and (token - before > 1 or len(runs[-1]) > 3)):
            runs.append([])
        runs[-1].append(token)
    best = max(runs, key=lambda run: inside[run].sum())
    return [run for run in runs if run is best or inside[run].max() > 0.6]


def _whole_words(sentence: Sentence, tokens: list[int]) -> tuple[int, int]:
    text, start, end = sentence.text, sentence.offsets[tokens[0]][0], sentence.offsets[tokens[-1]][1]
    while start and _WITHIN_WORD.match(text, start - 1):
        start -= 1
    if text[end - 1].isalnum() and (rest := _WORD_END.match(text, end)):
        end = rest.end()
    span = text[start:end]
    start += len(span) - len(span.lstrip(_PUNCTUATION))
    return start, start + len(span.strip(_PUNCTUATION))


def _summary(sentences: Sequence[Sentence], opinions: Sequence[Opinion]) -> str:
    """The usable sentences with the most to say that fit, in their own order."""
    usable = list(
        dict.fromkeys(each.text for each in sentences if each.may_be_used and not each.has("health"))
    )
    worth = dict.fromkeys(usable, 0.0)
    for opinion in (opinion for opinion in opinions if opinion.quote in worth and not opinion.faint):
        worth[opinion.quote] += 0.2 if opinion.generic else 1
    kept: set[str] = set()
    room = MAX_SUMMARY
    for text in sorted(usable, key=lambda text: -worth[text]):
        if len(text) <= room or not kept:
            kept.add(text)
            room -= len(text) + 1
    return " ".join(text for text in usable if text in kept)
