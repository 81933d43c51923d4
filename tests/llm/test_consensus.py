"""Of a request's candidates, the one most like the others is the answer."""

from concurrent.futures import Future, wait

import numpy as np
import pytest

from rexha_backend.errors import Unavailable
from rexha_backend.llm.consensus import consensus, most_typical
from rexha_backend.llm.contract import Ids


def ids(*tokens: int) -> Ids:
    return np.array(tokens, np.int32)


@pytest.mark.parametrize(
    ("outputs", "typical"),
    [
        ([(7, 8, 9), (1, 2, 9), (1, 2, 3), (4, 2, 3), (1, 2, 5)], (1, 2, 3)),
        ([(3, 2, 1), (1, 2, 3), (1, 2, 3, 4)], (1, 2, 3)),  # order counts
        ([(1, 2, 1, 2), (1, 2), (1, 2, 3)], (1, 2)),  # and so does a stutter
        ([(1,), (2,)], (1,)),  # the unperturbed one wins a tie
        ([(), (1,)], (1,)),
        ([(), ()], ()),
    ],
)
def test_the_most_typical_output(outputs: list[tuple[int, ...]], typical: tuple[int, ...]) -> None:
    assert tuple(most_typical([ids(*output) for output in outputs])) == typical


def test_a_favoured_token_decides_between_like_outputs_but_does_not_save_an_odd_one() -> None:
    outputs = [ids(1, 2, 3, 4), ids(1, 2, 3, 5), ids(6, 7, 8, 9)]
    assert most_typical(outputs, favoured=(5,)).tolist() == [1, 2, 3, 5]
    assert most_typical(outputs, favoured=(9,)).tolist() == [1, 2, 3, 4]


def test_the_choice_waits_for_every_candidate() -> None:
    candidates: list[Future[Ids]] = [Future() for _ in range(3)]
    chosen = consensus(candidates)
    for candidate, token in zip(candidates, (1, 2, 2), strict=True):
        assert not chosen.done()
        candidate.set_result(ids(token))
    assert chosen.result().tolist() == [2]


def test_a_candidates_failure_fails_the_request() -> None:
    candidates: list[Future[Ids]] = [Future(), Future()]
    chosen = consensus(candidates)
    candidates[0].set_exception(Unavailable("Closed."))
    candidates[1].set_result(ids(1))
    assert isinstance(chosen.exception(), Unavailable)


def test_cancelling_stops_the_unfinished_candidates() -> None:
    candidates: list[Future[Ids]] = [Future(), Future()]
    chosen = consensus(candidates)
    candidates[0].set_result(ids(1))
    assert chosen.cancel() and candidates[1].cancelled()
    assert not wait([chosen], timeout=0).not_done
