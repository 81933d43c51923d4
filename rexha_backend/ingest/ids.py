"""Cells to ids, kept as written except for the damage that spreadsheets and data frames do."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from rexha_backend.ingest.addresses import is_address
from rexha_backend.ingest.names import vocabulary, words_of
from rexha_backend.ingest.rows import BadRow
from rexha_backend.ingest.text import EMAIL_IN_TEXT, MISSING
from rexha_backend.store.database import EMAIL, hash_email
from rexha_backend.types import MAX_ID_LENGTH

NOBODY = MISSING | {
    *("anonymous", "anon", "anonym", "anonyme", "anónimo", "anonymous user", "anonymous customer"),
    *("guest", "unknown", "customer", "a customer", "amazon customer", "kindle customer", "a google user"),
    *("verified buyer", "verified customer", "verified reviewer", "deleted", "[deleted]"),
}
# A placeholder is a site's name or an adjective around one of these, as in "Um usuário do Google".
SOMEBODY = vocabulary(
    "user customer shopper buyer purchaser reviewer member traveler traveller visitor anonymous "
    "usuario usuaria cliente comprador client utilisateur acheteur nutzer benutzer kunde kundin käufer "
    "utente gebruiker klant użytkownik klient användare kund kullan\u0131c\u0131s\u0131 müşterisi pengguna "
    "пользователь покупатель"
)
ANONYMOUS = re.compile(
    r"an[oóô]n[iy]m(?:[oae]|em?|er|ous)?|anoniem|аноним|гость|invitado|invité|gast|ospite|익명|匿名\w*"
    r"|(?:[a-z]+|楽天)? ?の?(?:ユーザー|カスタマー|お客様|購入者|用户|用戶|使用者|사용자|고객)(?:さん)?"
    r"|(?:a|an|hotel|verified) guest|\[?(?:deleted|removed)(?: account)?\]?|no name|name withheld"
)
NOBODYS_MAILBOX = ("anonymous@", "noreply@", "no-reply@", "noemail@", "guest@")
NO_ID = frozenset({"NULL", "null", "NaN", "nan", "None", "N/A", "n/a", "#N/A", "#REF!", "<NA>", "\\N"})
IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")
LOST_DIGITS = "an id that was rounded as a number; export its column as text"


def to_id(value: object) -> str:
    """An id, or "" for an empty cell."""
    text = value.strip() if isinstance(value, str) else _spell(value)
    if len(text) > MAX_ID_LENGTH:
        raise BadRow(f"an id longer than the limit of {MAX_ID_LENGTH} characters")
    if not text.isalnum():
        if text.endswith(".0") and text[:-2].isdigit():
            text = text[:-2]
        elif text.startswith('="') and text.endswith('"'):  # how exports protect leading zeros from Excel
            text = text[2:-1]
        elif "+" in text and ROUNDED.fullmatch(text):
            raise BadRow(LOST_DIGITS)
        elif not text.isprintable():
            text = " ".join(text.replace("\ufeff", "").rstrip("\0").split())
            if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
                raise BadRow("an id with control characters")
    if text in NO_ID:
        return ""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _spell(value: object) -> str:
    if isinstance(value, list | dict):
        raise BadRow("a nested value where an id belongs")
    if value is None or value != value:
        return ""
    if isinstance(value, float) and abs(value) >= 1e15:
        raise BadRow(LOST_DIGITS)
    if isinstance(value, Decimal):
        return format(value, "f")
    return value.decode() if isinstance(value, bytes) else str(value)


def require_item(value: object) -> str:
    if item_id := to_id(value):
        return item_id
    raise BadRow("no item id")


@lru_cache(maxsize=4096)
def _is_placeholder(name: str) -> bool:
    if ANONYMOUS.fullmatch(name.lower()):
        return True
    if "@" in name or any(map(str.isdigit, name)) or not (" " in name or name.istitle()):
        return False
    words = words_of(name.lower())
    # "Customer B" is someone in particular.
    return 1 < len(words) <= 5 and len(words[-1]) > 1 and not SOMEBODY.isdisjoint(words)


class People:
    """Turns authors into user ids: None for nobody in particular, and a keyed hash for an e-mail address."""

    def __init__(self, secret: str, guests: Iterable[str] = ()) -> None:
        self.secret = secret
        self.nobody = NOBODY | {guest.lower() for guest in guests}

    def identify(self, value: object) -> str | None:
        name = to_id(value)
        if name.lower() in self.nobody or ("." in name and IP_ADDRESS.fullmatch(name)):
            return None
        if (name.isalpha() or not name.isalnum()) and _is_placeholder(name):
            return None
        if "@" in name and (address := EMAIL.fullmatch(name) or EMAIL_IN_TEXT.search(name)):
            shared = address[0].lower().startswith(NOBODYS_MAILBOX)
            return None if shared else hash_email(self.secret, address[0])
        return name

    def stored_id(self, value: object) -> str | None:
        """Reviews' generated ids rest on `identify`, which takes some IP addresses for names."""
        user_id = self.identify(value)
        return None if user_id and is_address(user_id) else user_id

    def require(self, value: object) -> str:
        if user_id := self.stored_id(value):
            return user_id
        raise BadRow("no user id")
