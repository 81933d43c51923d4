from collections.abc import Iterable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rexha_backend.llm.chat import RemoteModel
from rexha_backend.llm.endpoint import Reply, Turns
from rexha_backend.settings import load_settings
from rexha_backend.summaries.abstractive import REPLY_TOKENS, LlmSummariser, open_summariser
from rexha_backend.summaries.extractive import ExtractiveSummariser
from rexha_backend.summaries.summariser import Job
from tests.building.shop import long_review

JOB = Job("item", "Tuner", tuple((ExtractiveSummariser().leaf(long_review(n)), 1) for n in range(4)))


class Scripted:
    count = RemoteModel.count

    def __init__(self, *replies: Reply) -> None:
        self.replies, self.asked = list(replies), []

    def complete_many(self, conversations: Iterable[Turns], max_tokens: int) -> list[Reply]:
        conversations = list(conversations)
        self.asked += conversations
        return [self.replies.pop(0) if self.replies else Reply("Fine.") for _ in conversations]


@pytest.fixture(scope="module")
def summarise(reader):
    def run(job: Job, *replies: Reply, context: int = 2048) -> tuple[str, LlmSummariser, Scripted]:
        model = Scripted(*replies)
        summariser = LlmSummariser(model, "scripted", context, reader)
        return summariser.summarise([job])[0], summariser, model

    return run


def test_short_or_repetitive_input_needs_no_call(summarise):
    text, _, model = summarise(Job("item", "", (("The clip is strong.", 1), ("A strong clip.", 1)) * 30))
    assert (text, model.asked) == ("A strong clip.", [])


def test_pruning_keeps_a_disagreement(summarise):
    text, *_ = summarise(Job("item", "", (("The clip is strong.", 1), ("The clip is not strong.", 1))))
    assert set(text.splitlines()) == {"The clip is strong.", "The clip is not strong."}


def test_a_truncated_reply_loses_its_unfinished_sentence(summarise):
    text, summariser, _ = summarise(JOB, Reply("The clip is strong. The display is not", True, 100, 80))
    assert text == "The clip is strong."
    assert (summariser.usage.truncated, summariser.usage.tokens) == (1, 180)


def test_an_empty_reply_is_asked_for_again(summarise):
    text, summariser, _ = summarise(JOB, Reply(""), Reply("Buyers like it."))
    assert (text, summariser.usage.calls, summariser.usage.fallbacks) == ("Buyers like it.", 2, 0)


@pytest.mark.parametrize(
    "replies", [[Reply(""), Reply("")], [Reply("Buyers think that", True)], [Reply("It cures arthritis.")]]
)
def test_an_unusable_reply_leaves_the_extractive_summary(summarise, replies):
    text, summariser, _ = summarise(JOB, *replies)
    assert set(text.splitlines()) == set(ExtractiveSummariser().summarise([JOB])[0].splitlines())
    assert (summariser.usage.calls, summariser.usage.fallbacks) == (len(replies), 1)


@settings(max_examples=25)
@given(
    st.lists(st.text("ab 語.\n", min_size=100, max_size=900), min_size=1, max_size=12), st.integers(512, 900)
)
def test_no_prompt_outgrows_the_context(summarise, texts, context):
    leaves = [ExtractiveSummariser().leaf(f"w{n} {text}") for n, text in enumerate(texts)]
    text, _, model = summarise(Job("item", "語" * 500, tuple((leaf, 1) for leaf in leaves)), context=context)
    assert text
    assert all(model.count(turns) + REPLY_TOKENS <= context for turns in model.asked)


def test_a_local_model_gets_prompts_within_its_own_context(tmp_path):
    from tests.llm.tiny import write_llama

    folder = write_llama(tmp_path / "short", max_position_embeddings=200)
    summariser = open_summariser(
        load_settings(summariser="local", summariser_llm=str(folder), cache=tmp_path)
    )
    try:
        texts = summariser.summarise([JOB, JOB])
    finally:
        summariser.close()
    usage = summariser.usage
    assert texts[0] == texts[1] != ""
    assert usage.calls >= 2
    assert 50 < usage.prompt_tokens / usage.calls <= 200 - REPLY_TOKENS
