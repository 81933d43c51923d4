"""Writes at random, and remembers what the store should hold."""

import random
from collections import Counter
from collections.abc import Callable

from benchmarks.faults.calls import Call
from benchmarks.faults.shop import FOODS, ITEMS, REMARKS
from benchmarks.faults.witness import Witness
from rexha.v1 import explainer_pb2 as pb

SHOPPERS = tuple(f"shopper-{number}" for number in range(40))


class Shoppers:
    """Each text names a food of its own. Only one thread may act."""

    def __init__(self, call: Call, witness: Witness, rng: random.Random) -> None:
        self._call, self._witness, self._rng = call, witness, rng
        self._foods = rng.sample(FOODS, len(FOODS))
        self.stored: dict[str, pb.Review] = {}
        self.deleted: set[str] = set()
        self.erased: dict[str, pb.Review] = {}
        self.words: dict[str, list[str]] = {}
        self.acknowledged: Counter[str] = Counter()
        self.job = 0

    def act(self) -> None:
        actions: list[Callable[[], None]] = [self.add] * 4
        if self.stored:
            actions += [self.edit, self.edit, self.delete, self.erase_review, self.erase_user]
        action = self._rng.choice(actions + [self.replay] * bool(self.erased))
        action()
        self.acknowledged[action.__name__] += 1

    def add(self) -> None:
        self._write(f"new-{len(self.words):05}", self._rng.choice(SHOPPERS), self._rng.choice(ITEMS))

    def edit(self) -> None:
        old = self._any(self.stored)
        self._write(old.id, old.user_id, old.item_id)
        self._witness.withdraw(self.words[old.id][:-1])
        self._look_for(old)

    def delete(self) -> None:
        review = self._any(self.stored)
        self._remove("Delete", pb.DeleteRequest(review_ids=[review.id]), [review])
        self.deleted.add(review.id)

    def erase_review(self) -> None:
        review = self._any(self.stored)
        self._remove("Erase", pb.EraseRequest(review_id=review.id), [review])
        self.erased[review.id] = review

    def erase_user(self) -> None:
        user_id = self._any(self.stored).user_id
        theirs = [review for review in self.stored.values() if review.user_id == user_id]
        self._remove("Erase", pb.EraseRequest(user_id=user_id), theirs)
        self.erased |= {review.id: review for review in theirs}

    def replay(self) -> None:
        self._call("Write", pb.WriteRequest(reviews=[self._any(self.erased)]))

    def _any(self, reviews_by_id: dict[str, pb.Review]) -> pb.Review:
        return self._rng.choice(list(reviews_by_id.values()))

    def _write(self, review_id: str, user_id: str, item_id: str) -> None:
        food = self._foods.pop()
        self.words.setdefault(review_id, []).append(food)
        self._witness.expect(review_id, food)
        text = self._rng.choice(REMARKS).format(food)
        review = pb.Review(
            id=review_id, user_id=user_id, item_id=item_id, text=text, rating=self._rng.randint(1, 5)
        )
        self.job = max(self.job, self._call("Write", pb.WriteRequest(reviews=[review])).job)
        self.stored[review_id] = review

    def _remove(self, method: str, request: object, gone: list[pb.Review]) -> None:
        self._look_for(gone[0])  # which leaves it in the caches
        self._call(method, request)
        for review in gone:
            del self.stored[review.id]
            self._witness.withdraw([review.id, *self.words[review.id]])
        for review in gone:
            self._look_for(review)

    def _look_for(self, review: pb.Review) -> None:
        options = pb.Options(generate=False)
        slate = pb.ExplainRequest(item_ids=[review.item_id], options=options)
        self._witness.check("Explain", lambda: self._call("Explain", slate))
        profile = pb.GetProfileRequest(item_id=review.item_id)
        self._witness.check("GetProfile", lambda: self._call("GetProfile", profile))
