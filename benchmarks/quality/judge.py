"""Support: the share of claims that follow from what they cite, by a model that the product does not use."""

import random
import re
from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.quality.premises import Cited
from rexha_backend.words import stems

JUDGE = "facebook/bart-large-mnli"
BATCH = 16
PLANTED = 40
AFFIRMATION = re.compile(r"\b(is|are) (?!not\b)")


class Judge:
    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(JUDGE)
        self._model = AutoModelForSequenceClassification.from_pretrained(JUDGE).eval()
        self._verdicts: dict[tuple[str, str], bool] = {}

    def entails(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether entailment is the likeliest of the three labels, for each (premise, claim)."""
        new = sorted(set(pairs) - self._verdicts.keys(), key=lambda pair: len(pair[0] + pair[1]))
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            premises, claims = map(list, zip(*batch, strict=True))
            inputs = self._tokenizer(premises, claims, padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                labels = self._model(**inputs, use_cache=False).logits.argmax(-1)
            entailed = labels == self._model.config.label2id["entailment"]
            self._verdicts.update(zip(batch, entailed.tolist(), strict=True))
        return [self._verdicts[pair] for pair in pairs]

    def support(self, claims: Sequence[Cited], served: Sequence[Cited]) -> dict[str, float | int | None]:
        """`support` is of the served sentences. The others are of the claims that the answers list."""
        followed = self.entails([each.pair for each in served])
        verdicts = self.entails([each.pair for each in claims])
        judged = [(each, ok and bool(each.premises)) for each, ok in zip(claims, verdicts, strict=True)]
        # Stricter: a claim that "reviewers" make must follow from each of its sentences alone.
        alone = [
            [(premise, each.claim.text) for premise in each.premises]
            for each in claims
            if each.claim.about == "item"
        ]
        self.entails([pair for pairs in alone for pair in pairs])
        return {
            "claims": len(claims),
            "sentences": len(served),
            "support": _share(
                [ok and bool(each.premises) for each, ok in zip(served, followed, strict=True)]
            ),
            "claim_support": _share([ok for _, ok in judged]),
            "item_support": _share([ok for each, ok in judged if each.claim.about == "item"]),
            "user_support": _share([ok for each, ok in judged if each.claim.about == "user"]),
            "support_by_each_quote": _share([bool(pairs) and all(self.entails(pairs)) for pairs in alone]),
        }

    def unsupported(self, claims: Sequence[Cited]) -> list[tuple[str, str]]:
        pairs = list(dict.fromkeys(each.pair for each in claims))
        return [pair for pair, ok in zip(pairs, self.entails(pairs), strict=True) if not ok]

    def false_acceptance(self, claims: Sequence[Cited]) -> float | None:
        """The share of planted false claims that pass: half negated, half moved to unrelated sentences."""
        pairs = list(dict.fromkeys(each.pair for each in claims if each.claim.about == "item"))
        negated = [
            (premise, AFFIRMATION.sub(r"\1 not ", claim, count=1))
            for premise, claim in pairs
            if AFFIRMATION.search(claim)
        ]
        others = random.Random(0).sample([claim for _, claim in pairs], len(pairs))
        moved = [
            (premise, other)
            for (premise, _), other in zip(pairs, others, strict=True)
            if not stems(other) & stems(premise)
        ]
        return _share(self.entails(negated[: PLANTED // 2] + moved[: PLANTED // 2]))


def _share(verdicts: Sequence[bool]) -> float | None:
    return sum(verdicts) / len(verdicts) if verdicts else None
