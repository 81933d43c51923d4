"""Choosing among a request's candidates: the one most like the others is the least risky."""

import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future
from itertools import pairwise
from statistics import fmean

from rexha_backend.llm.contract import Ids

OWN_WEIGHT = 2
"""How much more a candidate's own length counts than the other's: a stray word costs more than a gap."""
FAVOURED_WEIGHT = 0.3
"""Of a candidate's share of favoured tokens. Agreement alone prefers a text that would fit any prompt."""


def most_typical(outputs: Sequence[Ids], favoured: Collection[int] = ()) -> Ids:
    """By overlap of tokens and of pairs of tokens. What an output repeats only adds to its length."""
    grams = [[*ids, *pairwise(ids)] for ids in (output.tolist() for output in outputs)]
    bags = [(set(each), len(each)) for each in grams]

    def worth(own: set[object], size: int) -> float:
        agreement = fmean(len(own & other) / (OWN_WEIGHT * size + length) for other, length in bags)
        return agreement + FAVOURED_WEIGHT * len(own.intersection(favoured)) / size

    worths = [worth(own, size) if size else 0.0 for own, size in bags]
    return outputs[worths.index(max(worths))]


def consensus(candidates: Sequence[Future[Ids]], favoured: Collection[int] = ()) -> Future[Ids]:
    """Their most typical output, or the first error. Cancelling it cancels them."""
    chosen: Future[Ids] = Future()
    once = threading.Lock()  # candidates may end on several threads

    def settle(_: Future[Ids]) -> None:
        ended = all(each.done() for each in candidates)
        if ended and once.acquire(blocking=False) and chosen.set_running_or_notify_cancel():
            try:
                chosen.set_result(most_typical([each.result() for each in candidates], favoured))
            except Exception as error:
                chosen.set_exception(error)

    chosen.add_done_callback(lambda _: [each.cancel() for each in candidates])
    for each in candidates:
        each.add_done_callback(settle)
    return chosen
