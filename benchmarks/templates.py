"""Compares Rexha's prompts with transformers' `apply_chat_template`, token for token.

python -m benchmarks.templates MODEL --json                     # a hub id or a folder, with its own template
python -m benchmarks.templates MODEL a.jinja b.jinja --json     # its tokenizer, with each of these
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from jinja2 import TemplateError
from transformers import AutoTokenizer

from rexha_backend.cli import describe
from rexha_backend.errors import InvalidInput
from rexha_backend.hub import model_folder
from rexha_backend.llm.tokens import Tokens

PIECES = (
    *(
        "The lid",
        "seals well.",
        "1,250 ml",
        "it's",
        "caf\u00e9",
        "cafe\u0301",
        "\u3068\u3066\u3082",
        "\U0001f600",
    ),
    *(" ", "  ", "\n", "\n\n", "\t", '"', "\\", "<b>", "{{ x }}", "{% if %}", "- "),
)

Conversation = list[tuple[str, str]]


def conversations(count: int) -> list[Conversation]:
    """With and without a system text, and up to five examples. Texts may be empty, or end in white space."""
    rng, made = random.Random(0), []
    for _ in range(count):
        roles = ["system"] * rng.randint(0, 1) + ["user", "assistant"] * rng.randint(0, 5) + ["user"]
        made.append([(role, "".join(rng.choices(PIECES, k=rng.randint(0, 8)))) for role in roles])
    return made


def compare(folder: Path, count: int) -> Counter[str]:
    ours, theirs = Tokens(folder), AutoTokenizer.from_pretrained(folder)
    outcomes = Counter(equal=0, different=0, refused_by_both=0)
    for turns in conversations(count):
        messages = [{"role": role, "content": text} for role, text in turns]
        try:
            expected = theirs.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        except TemplateError:
            expected = None
        try:
            found = ours.chat([(role, [text]) for role, text in turns]).tolist()
        except InvalidInput:
            found = None
        outcomes["different" if found != expected else "equal" if found else "refused_by_both"] += 1
    return outcomes


def compare_with(model: Path, template: Path, count: int) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        for file in model.glob("*.json"):
            shutil.copy(file, scratch)
        for weights in model.glob("*.safetensors"):
            Path(scratch, weights.name).symlink_to(weights.absolute())
        shutil.copy(template, Path(scratch, "chat_template.jinja"))
        return compare(Path(scratch), count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("templates", nargs="*", type=Path)
    parser.add_argument("--conversations", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    model, count = model_folder(args.model), args.conversations
    figures = {file.stem: compare_with(model, file, count) for file in args.templates}
    figures = figures or {args.model: compare(model, count)}
    print(json.dumps(figures) if args.json else describe(figures))
    sys.exit(any(outcomes["different"] for outcomes in figures.values()))


if __name__ == "__main__":
    main()
