"""The languages that texts are served in: their codes, telling them apart, their words and their messages."""

import re
from typing import Literal, get_args

Language = Literal["en", "es", "fr", "de", "pt", "it", "nl", "ja", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
ENGLISH: Language = "en"
NAMES: dict[str, str] = {
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "it": "Italian",
    "nl": "Dutch",
    "ja": "Japanese",
    "zh": "Chinese",
}
UNSPACED = ("ja", "zh")
# Kana and Han, which are written without spaces between words.
UNSPACED_LETTER = "[\u3005\u3040-\u30ff\u3400-\u9fff]"


def code_of(tag: str) -> str:
    """The language of a tag such as `pt-BR`, so that a page can pass its locale on. Empty stays empty."""
    code = re.split("[-_]", tag.lower())[0]
    if tag and code not in LANGUAGES:
        raise ValueError(f"give one of {', '.join(LANGUAGES)}")
    return code
