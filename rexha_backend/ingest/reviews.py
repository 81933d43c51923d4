"""Reviews, ratings and purchases."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import require_item, to_id
from rexha_backend.ingest.job import Job, parse_in_batches, without_erased
from rexha_backend.ingest.report import FileReport
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.synonyms import ranks, simplify
from rexha_backend.ingest.text import MISSING, to_text, to_title
from rexha_backend.ingest.times import Times
from rexha_backend.store.database import HASHED, batched, hash_email
from rexha_backend.store.writer import Review

NO = frozenset({"0", "false", "no", "n", "f"})
# Whole statuses, without their spaces and punctuation.
NOT_SHOWN = NO | {
    *("notapproved", "notpublished", "notyet", "onhold", "posttrashed", "inmoderation", "private"),
    *("ordernote", "pingback", "trackback", "reply", "merchant", "storeowner", "shopowner", "owner"),
    *("seller", "admin"),
}
SHOWN = {
    *("1", "true", "yes", "y", "t", "ok", "published", "approved", "autoapproved", "accepted", "active"),
    *("visible", "live", "public", "enabled", "featured", "notspam", "review", "comment", "customer"),
    *("buyer", "user", "guest", "anonymous", "anonymoususer", "verified", "unverified", "verifiedbuyer"),
    *("verifiedreviewer", "unverifiedreviewer", "na", *MISSING),
}
# Stems, at the start of any word of a status.
WITHHELD = re.compile(
    r"(?<!not )(?<!no )(?<!non )\b(?:reject|declin|denied|refus|spam|flag|block|remov|delet|trash"
    r"|hid[de]|pending|a?wait|held|hold\b|draft|archiv|inactiv|invisib|disabl|suspend|withdraw)"
    r"|\b(?:un|dis|not (?:yet )?)(?:publish|approv|accept|moderat|reviewed|visible|shown)"
    r"|\b(?:in|under|needs?|requires?|for) (?:review|moderation|approval)"
)
APPROVED = re.compile(r" ?(?:approved|published|accepted)\b")  # outweighs a stem in a later word
MOST_UNKNOWN = 5  # statuses named in a note
NUMERIC = re.compile(r"[\d.,/%★☆ ]+(?:out of \d+ ?)?(?:stars?)?")
SHOP_ITSELF = frozenset({"yotpo_site_reviews", "judgeme-shop-reviews"})
SURVEYED_ROWS = 5000
REMEMBERED_ADDRESSES = 200_000
SPOOLED_BYTES = 1 << 20
TAKEN_ID = "its id belongs to another review; to ignore the ids, add --column id="


class Parsed(NamedTuple):
    review: Review
    parent_id: str
    item_title: str
    shown: bool
    has_id: bool
    address: str  # as written, where it may not be what identifies the author


Batch = list[tuple[int, Parsed | None]]


def read_reviews(job: Job, columns: Columns, report: FileReport) -> None:
    _check_columns(job, columns)
    if rating := columns.get("rating"):
        job.ratings.survey(report.file, (row.get(rating) for row in columns.table.preview(SURVEYED_ROWS)))
    unknown: set[str] = set()
    with SpooledTemporaryFile(SPOOLED_BYTES, "w+", encoding="ascii") as published:
        batches = parse_in_batches(columns, report, lambda: _make_parser(job, columns, unknown))
        withdrawn = _write(job, report, batches, published)
        if withdrawn:  # of a double posting, one may be rejected and the other not
            published.seek(0)
            withdrawn.difference_update(map(str.strip, published))
    job.removed += sum(map(job.writer.remove_reviews, batched(sorted(withdrawn))))
    if unknown:
        job.note(
            f"{report.file} has statuses that are not recognised, and were read as published, such as "
            f"{', '.join(map(repr, sorted(unknown)))}. Take out any such rows that should not be quoted."
        )


def _write(job: Job, report: FileReport, batches: Iterable[Batch], published: IO[str]) -> set[str]:
    """Store the published reviews, and return the ids of stored ones that the file withdraws.

    The ids that were made for published rows go to `published`, as there may be too many to hold.
    """
    guests = job.people.nobody | {hash_email(job.people.secret, name) for name in job.people.nobody}
    linked: set[tuple[str | None, str]] = set()
    withdrawn: set[str] = set()
    for batch in batches:
        kept = [(line, row) for line, row in batch if row and row.shown]
        report.left_out += len(batch) - len(kept)
        kept = without_erased(report, kept, job.tombstones.reviews([row.review for _, row in kept]))
        reviews = [row.review for _, row in kept]
        job.show(report, ({k: v for k, v in r._asdict().items() if k != "digest"} for r in reviews))
        for position in reversed(job.writer.put_reviews(reviews, guests)):
            report.reject(kept.pop(position)[0], TAKEN_ID)
        if not job.totals:
            report.ids += [row.review.id for _, row in kept]
        rejected = job.writer.already_stored([row.review for _, row in batch if row and not row.shown])
        if rejected or withdrawn:
            accepted = {row.review for _, row in kept}
            for row in (row for _, row in batch if row):  # in order, since an id's last row decides
                if not row.shown and row.review in rejected:
                    withdrawn.add(row.review.id)
                elif row.review in accepted:
                    withdrawn.discard(row.review.id)
        published.write("\n".join([row.review.id for _, row in kept if not row.has_id]) + "\n")
        _link_addresses(job, {(row.review.user_id, row.address) for _, row in kept if row.address}, linked)
        job.set_parents({row.review.item_id: row.parent_id for _, row in kept if row.parent_id})
        if titles := {row.review.item_id: row.item_title for _, row in kept if row.item_title}:
            job.writer.name_untitled_items(titles)
        if any(review.user_id == "0" for review in reviews):
            job.note("User 0 was read as one person. If 0 marks guests, add --guest 0.")
    return withdrawn


def _link_addresses(
    job: Job, pairs: set[tuple[str | None, str]], linked: set[tuple[str | None, str]]
) -> None:
    """Record which address each account has. `linked` spares hashing it again for each of their reviews."""
    if len(linked) > REMEMBERED_ADDRESSES:
        linked.clear()
    hashed = []
    for user_id, cell in pairs - linked:
        with suppress(BadRow):
            address = job.people.identify(cell)
            if user_id and address and address != user_id and address.startswith(HASHED):
                hashed.append((user_id, address))
    linked |= pairs
    job.writer.put_addresses(hashed)


def _check_columns(job: Job, columns: Columns) -> None:
    """Refuse to go on without the item, or without authors or text that the file seems to hold."""
    if not job.about:
        columns.require("item", ", or --about ID if every review is about one item")
    for role in ("id", "user", "email", "rating", "time", "status", "hidden", "parent", "item_title"):
        columns.get(role)
    examples = columns.table.examples
    if columns.get("user") not in examples and columns.get("email") not in examples:
        columns.get("author")
    if not columns.get("text") and "text" not in columns.chosen:
        for name in columns.unused():
            if simplify(name) != "title" and _is_prose(examples.get(name, [])):
                flags = f"{columns.flag('text', name)}, or {columns.flag('text', '')} if there is none"
                raise columns.fault(f"has no column known to hold the reviews' text. Add {flags}.")
        job.note(f"{columns.table.name} has no text column, so its rows were read as ratings or purchases.")
    if "text" not in columns.chosen and _is_numeric(examples.get(columns.get("text"), [])):
        _doubt_text(job, columns)
    if columns.get("text"):  # without text, a title is the item's and not a review's
        columns.get("title")
    if not any(role in columns.roles for role in ("user", "email", "author")):
        if columns.unused():
            columns.require("user", f", or {columns.flag('user', '')} if the reviews have no authors")
        job.note(f"{columns.table.name} names no authors, so its reviews are nobody's history.")


def _doubt_text(job: Job, columns: Columns) -> None:
    """A column called `review` may hold the stars, with the words elsewhere."""
    name, examples = columns.get("text"), columns.table.examples
    problem = f"has only numbers in {name}, its column for the text."
    advice = f"If they are ratings, add {columns.flag('rating', name)}."
    text_names = set().union(*ranks("reviews", "text"))
    for other in columns.unused():
        if other in examples and (simplify(other) in text_names or _is_prose(examples[other])):
            raise columns.fault(f"{problem} Add {columns.flag('text', other)} to read that one. {advice}")
    job.note(f"{columns.table.name} {problem} {advice}")


def _is_numeric(values: list[object]) -> bool:
    cells = [text for value in values if (text := str(value).strip().lower()) not in MISSING]
    return bool(cells) and all(map(NUMERIC.fullmatch, cells))


def _is_prose(values: list[object]) -> bool:
    return sum(len(value.split()) for value in values if isinstance(value, str)) > 3 * len(values)


def _make_parser(job: Job, columns: Columns, unknown: set[str]) -> Callable[[Row], Parsed | None]:
    id_, text, rating, time = map(columns.get, ("id", "text", "rating", "time"))
    item, parent, item_title = map(columns.get, ("item", "parent", "item_title"))
    title = columns.get("title") if text or "title" in columns.chosen else ""
    statuses, hidden = columns.all("status"), columns.all("hidden")
    identify = _make_identifier(job, columns)
    email = columns.get("email") if columns.get("user") or "author" in columns.roles else ""
    read_rating = job.ratings.read

    def time_column() -> Iterator[object]:
        return (row.get(time) for _, row in columns.table.rows() if not isinstance(row, BadRow))

    read_time = Times(columns.table.name, time_column, job.dates).read

    def parse_review(row: Row, review_id: str) -> Review:
        get = row.get
        user_id, item_id = identify(row), job.about or require_item(get(item))
        heading, body = to_title(get(title)), to_text(get(text))
        stars, seconds = read_rating(get(rating)), read_time(get(time))
        if not (user_id or body or heading) and stars is None:
            raise BadRow("no author, text or rating")
        digest = blake2b(f"{heading}\0{body}".encode(), digest_size=12).hexdigest()
        if not review_id:
            # A known author's changed rating is an edit. Between strangers, it tells two reviews apart.
            identity = f"{user_id or stars}\0{item_id}\0{seconds}\0{digest}"
            review_id = "r" + blake2b(identity.encode(), digest_size=8).hexdigest()
        return Review(review_id, user_id, item_id, heading, body, stars, seconds, digest)

    def parse(row: Row) -> Parsed | None:
        shown = not (statuses or hidden) or _is_shown(row, statuses, hidden, unknown)
        try:
            own_id = id_ and to_id(row.get(id_))
            review = parse_review(row, own_id)
        except BadRow:
            if shown:
                raise
            return None
        parent_id = to_id(row.get(parent)) if parent and parent != item else ""
        name = to_title(row.get(item_title)) if item_title else ""
        address = str(row.get(email) or "") if email else ""
        return Parsed(
            review, parent_id, name, shown and review.item_id not in SHOP_ITSELF, bool(own_id), address
        )

    return parse


def _make_identifier(job: Job, columns: Columns) -> Callable[[Row], str | None]:
    """The account, else the e-mail address. Names, which many share, serve only a file that has neither."""
    identify = job.people.identify
    if columns.chosen.get("user") == "":
        return lambda row: None
    user, email = columns.get("user"), columns.get("email")
    fallback = columns.get("author") if "author" in columns.roles else email
    # Shops give guests the account 0, but research data numbers its users from 0.
    shop_names = {"customerid"}.union(*ranks("reviews", "author"))
    is_shop = bool(email) or not shop_names.isdisjoint(map(simplify, columns.table.columns))

    def identifier(row: Row) -> str | None:
        user_id = identify(row.get(user)) if user else None
        if user_id is None or (is_shop and user_id == "0"):
            return identify(row.get(fallback)) if fallback else None
        return user_id

    return identifier


def _is_shown(row: Row, statuses: list[str], hidden: list[str], unknown: set[str]) -> bool:
    """Adds to `unknown` a few of the statuses that were taken on trust."""
    verdicts = {status: _verdict(status) for status in (str(row.get(name))[:40] for name in statuses)}
    if False in verdicts.values():
        return False
    if not all((word := _word(row.get(name))) in NO or word in MISSING for name in hidden):
        return False
    if None in verdicts.values() and len(unknown) < MOST_UNKNOWN:
        unknown.update(status for status, verdict in verdicts.items() if verdict is None)
    return True


@lru_cache(maxsize=1000)
def _verdict(status: str) -> bool | None:
    """Whether a status means published, or None if it is not recognised."""
    if _word(status) in SHOWN:
        return True
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", status).lower()
    withheld = _word(status) in NOT_SHOWN or (WITHHELD.search(words) and not APPROVED.match(words))
    return False if withheld else None


def _word(value: object) -> str:
    text = str(value).strip().lower()[:40]
    try:
        return f"{float(text):g}"
    except ValueError:
        return "".join(filter(str.isalnum, text))
