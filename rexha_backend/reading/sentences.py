"""A review's sentences, and the things in them that have a form: addresses, numbers, links and markup."""

import re

from sentencex import segment

from rexha_backend.languages import ENGLISH

MAX_REVIEW = 20_000  # characters read of one review

_TAG = r"b|i|u|em|strong|h[1-6]|p|br|div|span|list|olist|ul|ol|li|\*|quote|spoiler|url|noparse|code|hr"
_STRUCK = re.compile(r"[\[<](strike|s|del)[\]>].{0,2000}?[\[<]/\1[\]>]", re.IGNORECASE | re.DOTALL)
_MARKUP = re.compile(rf"[\[<]/?(?:{_TAG})(?:[ =][^\[\]<>]{{0,200}})?/?[\]>]", re.IGNORECASE)
_BLOCK_MARKUP = re.compile(r"[\[<]/?(?:h[1-6]|p|br|div|li|\*|hr) ?/?[\]>]", re.IGNORECASE)
# A line that goes on in lower case was only wrapped.
_LINE_END = re.compile(r"\n(?![ \t]*[a-z])|(?<=\n)\n")
_BULLET = re.compile(r"^(?:[-*+\u2022\u00b7>]+ ?(?=[^\W\d])|\d{1,2}[.)] )")
_ADDRESS = re.compile(
    r"\w@\w|(?<!\w)@\w|https?:|www\.|\w\.(?:com|net|org|io|co|shop|biz|info|ly|de|uk)\b"
    r"|\bdot (?:com|net|org)\b|[(\[]at[)\]]|(?:\d[ ().-]{0,2}){7}|\b(?=\w*\d)(?=\w*[a-z])\w{10,}",
    re.IGNORECASE,
)
_CODE = re.compile(r"<[/!|a-zA-Z]|[{}`\\]|###|\[/?[A-Z]+\]|\[/[a-z]+\]")


def split(text: str, language: str = ENGLISH) -> list[str]:
    """Sentences in their own words, less markup, and with single spaces."""
    text = _STRUCK.sub("\n", text[:MAX_REVIEW].encode(errors="replace").decode())
    text = _MARKUP.sub("", _BLOCK_MARKUP.sub("\n\n", text))
    lines = (_BULLET.sub("", " ".join(line.split())) for line in _LINE_END.split(text))
    return [sentence.strip() for line in lines for sentence in segment(language, line) if sentence.strip()]


def split_review(title: str, text: str, language: str = ENGLISH) -> list[str]:
    # Many sites make a title by cutting the text short, which can cut off a "but".
    heading = [] if text.startswith(title.rstrip(". \u2026")) else split(title, language)
    return [*heading, *split(text, language)]


def has_address_or_code(text: str) -> bool:
    """A link, an e-mail address, a long number, a voucher code, or markup that `split` does not know."""
    return bool(_ADDRESS.search(text) or _CODE.search(text))
