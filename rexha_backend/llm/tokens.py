"""Text to token ids and back, without torch. Text never turns into a special or soft token."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import TemplateError
from tokenizers import AddedToken, Tokenizer

from rexha_backend.errors import InvalidInput
from rexha_backend.hub import model_folder
from rexha_backend.llm.contract import Ids

Part = str | int
Turn = tuple[str, Sequence[Part]]

# Unicode noncharacters. MARK holds the place of a special or soft token while a prompt is tokenised in one
# piece. While the chat template is rendered, a soft token is its number between two MARKs, and LITERAL
# comes before text that only spells a special token.
MARK, LITERAL = "\ufdd0", "\ufdd1"
UNREADABLE = re.compile(f"[{MARK}{LITERAL}\ud800-\udfff]")
BASE_TEMPLATE = (  # Jinja drops the last line break
    "{{ bos_token }}{% for m in messages %}{{ m.role }}:\n{{ m.content }}\n\n{% endfor %}assistant:\n\n"
)


class Tokens:
    def __init__(self, model: str | Path) -> None:
        folder = model_folder(model)
        try:
            config = json.loads((folder / "config.json").read_bytes())
            options = json.loads((folder / "tokenizer_config.json").read_bytes())
            self._tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text("utf-8"))
        except FileNotFoundError as error:
            raise InvalidInput(f"Model {model} has no {Path(error.filename).name}.") from None
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {token.content: id_ for id_, token in added.items() if token.special}
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.add_tokens([AddedToken(MARK, normalized=False)])
        self._mark_id = self._tokenizer.token_to_id(MARK)

        specials = sorted((t for t in added.values() if t.special), key=lambda token: -len(token.content))
        # "(?!)" never matches, for a tokenizer without special tokens.
        self._spelt = re.compile(f"(?={'|'.join(re.escape(token.content) for token in specials) or '(?!)'})")
        self._marked = re.compile(
            "|".join([f"{MARK}\\d+{MARK}", f"{LITERAL}.", *map(_pattern, specials)]), re.S
        )

        self._names = {
            name: _spelling(token)
            for name, token in options.items()
            if name.endswith("_token") and isinstance(token, str | dict)
        }
        self._template = _template(folder, options)

        self.vocab_size: int = config["vocab_size"]
        self.context_length: int = config["max_position_embeddings"]
        self.end_id: int | None = self._tokenizer.token_to_id(self._names.get("eos_token", ""))

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(UNREADABLE.sub("", text), add_special_tokens=False).ids

    def encode_answer(self, text: str) -> list[int]:
        """The text, then the end token if the model has one."""
        return self.encode(text) + ([] if self.end_id is None else [self.end_id])

    def plain(self, text: str) -> Ids:
        """After a chat's first token, which the engine knows, but without a chat's frame, which is costly."""
        return np.array([self._first_id, *self.encode(text)], np.int32)

    @cached_property
    def _first_id(self) -> int:
        return int(self.chat([("user", [""])])[0])

    def decode(self, ids: Iterable[int]) -> str:
        """The text, without special tokens."""
        return self._tokenizer.decode([int(id_) for id_ in ids if id_ != self._mark_id])

    def chat(self, turns: Sequence[Turn]) -> Ids:
        """A prompt that ends where the assistant starts. An int k in a turn is soft token k."""
        marked: list[int] = []

        def mark(match: re.Match[str]) -> str:
            found = match[0]
            if found[0] == LITERAL:
                return found[1]
            soft = found[0] == MARK
            marked.append(self.vocab_size + int(found[1:-1]) if soft else self._special_id(found))
            return MARK

        text = self._marked.sub(mark, self._render(turns))
        ids = np.array(self._tokenizer.encode(text, add_special_tokens=False).ids, np.int32)
        ids[ids == self._mark_id] = marked
        return ids

    def _special_id(self, found: str) -> int:
        return self._special[found if found in self._special else found.strip()]

    def _render(self, turns: Sequence[Turn]) -> str:
        """With the real texts, since a template may trim, move, repeat or drop any of them."""
        from transformers.utils.chat_template_utils import render_jinja_template

        messages = [{"role": role, "content": self._content(parts)} for role, parts in turns]
        try:
            [rendered], _ = render_jinja_template(
                [messages], chat_template=self._template, add_generation_prompt=True, **self._names
            )
        except TemplateError as error:
            raise InvalidInput(f"The model's chat template refuses this prompt: {error}") from None
        return rendered

    def _content(self, parts: Sequence[Part]) -> str:
        pieces = (UNREADABLE.sub("", p) if isinstance(p, str) else f"{MARK}{p}{MARK}" for p in parts)
        return self._spelt.sub(LITERAL, "".join(pieces))


def _pattern(token: AddedToken) -> str:
    """A special token, with the white space that it swallows."""
    before = r"\s*" if token.lstrip else ""
    after = r"\s*" if token.rstrip else ""
    return before + re.escape(token.content) + after


def _spelling(token: str | dict[str, str]) -> str:
    return token["content"] if isinstance(token, dict) else token


def _template(folder: Path, options: dict[str, Any]) -> str:
    file = folder / "chat_template.jinja"
    template = file.read_text("utf-8") if file.exists() else options.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}
    if isinstance(template, dict) and not (template := template.get("default")):
        raise InvalidInput("The model has several chat templates, and none is named `default`.")
    return template or BASE_TEMPLATE
