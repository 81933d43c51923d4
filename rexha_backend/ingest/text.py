"""Cells to plain text, without markup, control characters, e-mail addresses or IP addresses."""

import html.entities
import re
import unicodedata

from rexha_backend.ingest.rows import MAX_TEXT, BadRow

MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", "undefined"})
NO_TEXT = frozenset({"NULL", "null", "NaN", "nan", "\\N", "#N/A", "N/A", "n/a"})
HARMLESS = bytes({*range(32, 127), *b"\t\n"} - {*b"<&@0123456789"})

BLOCK_TAGS = "br|p|div|li|ul|ol|h[1-6]|tr|table|tbody|thead|hr|blockquote|section|article|pre|dl|dt|dd"
INLINE_TAGS = (
    "a|b|i|u|em|strong|span|font|img|small|big|sub|sup|center|input|video|source|iframe|html|body|head|meta"
    "|link|code|label|button|strike|del|ins|mark|figure|figcaption|o:p"
)
# Only real tags go: "<3", "<b and c>" and "a < b" are what the reviewer wrote.
ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*+)?\s*/?>"
HIDDEN = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S)
BLOCK = rf"</?(?:{BLOCK_TAGS}){ATTRIBUTES}\s*"
BLOCKS = re.compile(f"{BLOCK}(?:{BLOCK})*", re.I)
CELLS = re.compile(rf"</?t[dh]{ATTRIBUTES}", re.I)
INLINE = re.compile(rf"</?(?:{INLINE_TAGS}){ATTRIBUTES}", re.I)
ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.I)
CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\ufeff\ud800-\udfff]")
EMAIL_IN_TEXT = re.compile(r"(?<![\w.+%-])[\w.+%-]++@(?:[\w-]++\.)+[^\W\d_]{2,}")
# Generated ids and old tombstones rest on this mask, so it must never change. `addresses.py` masks the rest.
IP_ADDRESS = re.compile(r"(?<![\w.])(?<!version )(?<!firmware )\d{2,3}(?:\.\d{1,3}){3}(?!\.?\d)")
THREE_DOTS = re.compile(r"\.\d+\.\d+\.\d")  # starts with a literal, so it is far quicker to rule out
CODE_MARKS = frozenset("=({.")
SCRIPT = re.compile(
    r"<\w+\s+[\w-]+=|\bvar \w+\s*=|\bfunction\s*\w*\([\w, ]*\)\s*\{|\b(?:window|document)\.\w+\s*[=(.]|\{\{"
)


def to_text(value: object) -> str:
    """A cell as plain text. A list, such as Amazon's description, gives one paragraph for each entry."""
    if not isinstance(value, str):
        if isinstance(value, list) and not any(isinstance(part, list | dict) for part in value):
            value = "\n".join(filter(None, map(to_text, value)))
        elif isinstance(value, list | dict):
            raise BadRow("a nested value where text belongs")
        elif value is None or value != value:
            return ""
        elif isinstance(value, bytes):
            value = value.decode()
        else:
            value = str(value).removesuffix(".0")
    if len(value) > MAX_TEXT:
        raise BadRow(f"a text longer than the limit of {MAX_TEXT:,} characters")
    return _clean(value)


def _clean(text: str) -> str:
    # One quick pass tells that most texts need nothing done.
    rest = text.encode(errors="replace").translate(None, HARMLESS)
    if rest.translate(None, b"0123456789") or not text.isascii():
        text = _tidy(text)
    if len(rest) > 4 and THREE_DOTS.search(text):
        text = IP_ADDRESS.sub("[IP]", text)
    text = text.strip()
    return "" if len(text) < 5 and text in NO_TEXT else text


def _tidy(text: str) -> str:
    if "<" in text:
        text = BLOCKS.sub("\n", HIDDEN.sub(" ", text))
    if "<" in text:
        text = INLINE.sub("", CELLS.sub(" ", text))
    if "&" in text:
        text = ENTITY.sub(_character, text)
    if not text.replace("\n", "").isprintable():
        text = CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\v", "\n"))
        text = text.replace("\xa0", " ").replace("\u202f", " ")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
    return EMAIL_IN_TEXT.sub("[e-mail]", text) if "@" in text else text


def _character(entity: re.Match[str]) -> str:
    name = entity[1]
    known = name.startswith("#") or f"{name};" in html.entities.html5
    return html.unescape(f"&{name};") if known else entity[0].replace("&amp;", "&")


def to_title(value: object) -> str:
    """One line of text, or nothing where a scraper caught a piece of the page's code instead."""
    title = "" if isinstance(value, str) and len(value) > MAX_TEXT else to_text(value)
    return "" if not CODE_MARKS.isdisjoint(title) and SCRIPT.search(title) else " ".join(title.split())
