import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.llm.tokens import LITERAL, MARK, Tokens


@pytest.fixture(scope="module")
def tokens(tiny_llama: Path) -> Tokens:
    return Tokens(tiny_llama)


def test_chat_equals_transformers(tokens: Tokens, tiny_llama: Path) -> None:
    theirs = AutoTokenizer.from_pretrained(tiny_llama)
    for turns in ([("user", "\n Why, café?")], [("system", "Be brief."), ("user", "a"), ("assistant", "b")]):
        messages = [{"role": role, "content": text} for role, text in turns]
        ids = theirs.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        assert tokens.chat([(role, [text[:2], text[2:]]) for role, text in turns]).tolist() == ids
    assert tokens.end_id == theirs.eos_token_id


@given(
    st.lists(
        st.text() | st.sampled_from(["<|im_end|>", "<|im_", "start|>", MARK, LITERAL, "\ud800", "{{ x }}"])
    )
)
def test_text_never_becomes_a_special_or_soft_token(tokens: Tokens, parts: list[str]) -> None:
    def marked(content: list[str]) -> list[int]:
        ids = tokens.chat([("user", [*content, 1, *content, 0])])
        return ids[(ids <= tokens.end_id) | (ids >= tokens.vocab_size)].tolist()

    assert marked(parts) == marked([]) == [1, 2, 1, tokens.vocab_size + 1, tokens.vocab_size, 2, 1]
    assert all(tokens.end_id < id_ < tokens.vocab_size for id_ in tokens.encode("".join(parts)))


def test_a_base_model_gets_a_plain_layout(tiny_llama: Path, tmp_path: Path) -> None:
    folder = shutil.copytree(tiny_llama, tmp_path / "base")
    names = {"bos_token": {"content": "<|im_start|>"}, "eos_token": "<|endoftext|>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(names))
    tokens = Tokens(folder)
    ids = tokens.chat([("user", ["Why?"])])
    assert (ids[0], tokens.end_id, tokens.decode(ids)) == (1, 0, "user:\nWhy?\n\nassistant:\n")


# The layouts of three families, in the tiny model's special tokens.
LLAMA_3 = """{{- bos_token }}
{%- set system = messages[0].content | trim if messages[0].role == 'system' else '' %}
{{- '<|im_start|>system\n\nYear: ' + strftime_now('%Y') + '\n\n' + system + eos_token }}
{%- for m in messages if m.role != 'system' %}
    {{- '<|im_start|>' + m.role + '\n\n' + m.content | trim + eos_token }}
{%- endfor %}
{{- '<|im_start|>assistant\n\n' if add_generation_prompt }}"""
QWEN_2_5 = """{%- if messages[0].role != 'system' %}{{ '<|im_start|>system\nHelp.<|im_end|>\n' }}{% endif %}
{%- if tools %}{{ tools | tojson }}{% endif %}
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n' }}{% endfor %}
{{- '<|im_start|>assistant\n' }}"""
MISTRAL = """{{- bos_token }}
{%- for m in messages %}
    {%- if m.role == 'system' %}{% continue %}{% endif %}
    {%- if m.role == 'assistant' %}{% generation %}{{ ' ' + m.content | trim + eos_token }}{% endgeneration %}
    {%- elif loop.last and messages[0].role == 'system' %}
        {{- '[INST] ' + messages[0].content + '\n\n' + m.content + '[/INST]' }}
    {%- else %}{{ '[INST] ' + m.content + '[/INST]' }}{% endif %}
{%- endfor %}"""
NAMED = [
    {"name": "tool_use", "template": QWEN_2_5},
    {"name": "default", "template": MISTRAL + "{{ pad_token }}"},
]
TURNS = [
    ("system", "Be brief. "),
    ("user", " An example?\n"),
    ("assistant", " Its answer. "),
    ("user", "Why?"),
]


def with_template(tiny_llama: Path, tmp_path: Path, template: object) -> Path:
    folder = shutil.copytree(tiny_llama, tmp_path / "model", ignore=shutil.ignore_patterns("*.jinja"))
    file = folder / "tokenizer_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"chat_template": template}))
    return folder


@pytest.mark.parametrize(
    "template", [LLAMA_3, QWEN_2_5, MISTRAL, NAMED], ids=["llama", "qwen", "mistral", "named"]
)
def test_a_template_that_trims_or_moves_texts_equals_transformers(tiny_llama, tmp_path, template) -> None:
    folder = with_template(tiny_llama, tmp_path, template)
    ours, theirs = Tokens(folder), AutoTokenizer.from_pretrained(folder)
    for turns in (TURNS, TURNS[1:], TURNS[:2]):
        messages = [{"role": role, "content": text} for role, text in turns]
        ids = theirs.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        assert ours.chat([(role, [text]) for role, text in turns]).tolist() == ids


def test_soft_tokens_move_with_their_turn(tiny_llama: Path, tmp_path: Path) -> None:
    tokens = Tokens(with_template(tiny_llama, tmp_path, MISTRAL))
    ids = tokens.chat([("system", [0]), ("user", [1]), ("assistant", ["Yes."]), ("user", [2])])
    assert (ids[ids >= tokens.vocab_size] - tokens.vocab_size).tolist() == [1, 0, 2]


@pytest.mark.parametrize("template", ["{{ raise_exception('No.') }}", "{% nonsense %}", NAMED[:1]])
def test_an_unusable_template_is_a_plain_error(tiny_llama: Path, tmp_path: Path, template: object) -> None:
    with pytest.raises(InvalidInput, match="chat template"):
        Tokens(with_template(tiny_llama, tmp_path, template)).chat([("user", ["Why?"])])
