import pytest

from rexha_backend.ingest import ingest
from rexha_backend.training.dataset import choose_targets

USUAL = "The user would enjoy it for its {} finish."


@pytest.fixture
def choose(workspace):
    """Of thirty references, two echo their item's profile, and two are worded like no other."""
    answers = [USUAL.format(word) for word in ("teal", "matt", *["fine"] * 26)] + ["Aunt Jo wept.", "?"]
    pairs = [{"user_id": f"u{n}", "item_id": f"i{n}"} for n in range(len(answers))]
    ingest(
        workspace,
        reviews=[pair | {"rating": 5} for pair in pairs],
        profiles=[pair | {"user_profile": "Likes paint.", "item_profile": "Teal or matt."} for pair in pairs],
        references=[pair | {"reference": answer} for pair, answer in zip(pairs, answers, strict=True)],
    )

    def choose(limit, learnable):
        settings = workspace.settings.model_copy(
            update={"prompt": "paper", "learnable_references": learnable}
        )
        with workspace.store.read() as conn:
            return [row.item_id for row in choose_targets(conn, limit, [], settings).rows]

    return choose


def test_typical_references_that_echo_the_profile_come_first(choose):
    assert set(choose(2, learnable=True)) == {"i0", "i1"} != set(choose(2, learnable=False))


def test_the_odd_ones_go_and_the_rest_stay_shuffled(choose):
    everything = choose(30, learnable=False)
    assert choose(28, learnable=True) == [each for each in everything if each not in ("i28", "i29")]
    assert choose(30, learnable=True) == everything
