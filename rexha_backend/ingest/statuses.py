"""Whether a review's moderation status lets it be shown."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache

from rexha_backend.errors import InvalidInput
from rexha_backend.ingest.rows import Row
from rexha_backend.ingest.text import MISSING

NO = frozenset({"0", "false", "no", "n", "f"})
YES = frozenset({"1", "true", "yes", "y", "t"})
# Whole statuses, without their spaces and punctuation.
NOT_SHOWN = NO | {
    *("notapproved", "notpublished", "notyet", "onhold", "posttrashed", "inmoderation", "private"),
    *("ordernote", "pingback", "trackback", "reply", "merchant", "storeowner", "shopowner", "owner"),
    *("seller", "admin"),
}
SHOWN = {
    *("ok", "published", "approved", "autoapproved", "accepted", "active", "publish", "approve"),
    *("visible", "live", "public", "enabled", "featured", "notspam", "review", "comment", "customer"),
    *("buyer", "user", "guest", "anonymous", "anonymoususer", "verified", "unverified", "verifiedbuyer"),
    *("verifiedreviewer", "unverifiedreviewer", "nonspam", "validated", "na", *YES, *MISSING),
}
# Stems, at the start of any word of a status.
WITHHELD = re.compile(
    r"(?<!not )(?<!no )(?<!non )\b(?:reject|declin|denied|refus|spam|flag|block|remov|delet|trash"
    r"|hid[de]|pending|a?wait|held|hold\b|draft|archiv|inactiv|invisib|disabl|suspend|withdraw"
    r"|fake|fraud|abus|banned|offensiv|inappropriat|quarantin|censor)"
    r"|\b(?:un|dis|not (?:yet )?)(?:publish|approv|accept|moderat|reviewed|visible|shown)"
    r"|\b(?:in|under|needs?|requires?|for) (?:review|moderation|approval)"
)
APPROVED = re.compile(r" ?(?:approved|published|accepted)\b")  # puts a stem in a later word in doubt
MOST_UNKNOWN = 5  # statuses named in a message
MAX_STATUS = 40  # characters that are compared


class Statuses:
    """Judges rows, and gathers the statuses that neither Rexha nor the caller has placed."""

    def __init__(self, published: Iterable[str] = (), unpublished: Iterable[str] = ()) -> None:
        self._stated = {bare(s): True for s in published} | {bare(s): False for s in unpublished}
        self._unknown: dict[str, str] = {}

    def is_shown(self, row: Row, statuses: list[str], hidden: list[str]) -> bool:
        cells = {name: str(row.get(name))[:MAX_STATUS] for name in statuses}
        verdicts = {name: self._stated.get(bare(cell), verdict(cell)) for name, cell in cells.items()}
        if False in verdicts.values() or any(is_set(str(row.get(name))[:MAX_STATUS]) for name in hidden):
            return False
        for name, known in verdicts.items():
            if known is None and len(self._unknown) < MOST_UNKNOWN:
                self._unknown[cells[name]] = name
        return True

    def refuse_unknown(self, file: str) -> None:
        if self._unknown:
            status, column = next(iter(self._unknown.items()))
            raise InvalidInput(
                f"{file} has statuses that are not recognised, such as "
                f"{', '.join(map(repr, self._unknown))}. For each, add --published {shlex.quote(status)} or "
                f"--unpublished {shlex.quote(status)}. If {column} is not about moderation, add "
                "--column status= or name the column that is."
            )


@lru_cache(maxsize=1000)
def verdict(status: str) -> bool | None:
    """Whether a status means published, or None if it is not recognised."""
    if bare(status) in SHOWN:
        return True
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", status).lower()
    withheld = bare(status) in NOT_SHOWN or (WITHHELD.search(words) and not APPROVED.match(words))
    return False if withheld else None


def is_set(cell: str) -> bool:
    """Whether a cell of a column such as `spam` or `deleted_at` applies to its row."""
    word = bare(cell)
    return word not in NO and word not in MISSING and bool(word.strip("0"))  # MySQL's null date is all zeros


@lru_cache(maxsize=1000)
def bare(status: str) -> str:
    text = status[:MAX_STATUS].strip().lower()
    try:
        return f"{float(text):g}"
    except ValueError:
        return "".join(filter(str.isalnum, text))
