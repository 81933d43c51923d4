"""Reviews, ratings and purchases."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import compress
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from rexha_backend.digest import review_digest
from rexha_backend.ingest.addresses import is_address, with_masked_words
from rexha_backend.ingest.clues import Clues, is_prose
from rexha_backend.ingest.columns import Columns
from rexha_backend.ingest.ids import require_item, to_id
from rexha_backend.ingest.job import Job, parse_in_batches, without_erased
from rexha_backend.ingest.ratings import scale_in_name
from rexha_backend.ingest.report import FileReport
from rexha_backend.ingest.rows import BadRow, Row
from rexha_backend.ingest.synonyms import ranks, simplify
from rexha_backend.ingest.text import MISSING, to_title
from rexha_backend.ingest.times import Times
from rexha_backend.ingest.wording import make_text_reader, sort_texts, text_columns
from rexha_backend.store.database import HASHED, batched, hash_email
from rexha_backend.store.tombstones import DISTINCTIVE_CHARS
from rexha_backend.store.writer import Review

NUMERIC = re.compile(r"[\d.,/%★☆ ]+(?:out of \d+ ?)?(?:stars?)?")
SHOP_ITSELF = frozenset({"yotpo_site_reviews", "judgeme-shop-reviews"})
SURVEYED_ROWS = 5000
DAY = 86400
REMEMBERED_ADDRESSES = 200_000
SPOOLED_BYTES = 1 << 20
TAKEN_ID = "its id belongs to another review; to ignore the ids, add --column id="


class Parsed(NamedTuple):
    review: Review
    unmasked: Review  # as release 0.2.0 stored it, and so as its tombstones know it
    parent_id: str
    item_title: str
    shown: bool
    has_id: bool
    address: str  # as written, where it may not be what identifies the author


Batch = list[tuple[int, Parsed | None]]


def read_reviews(job: Job, columns: Columns, report: FileReport) -> None:
    clues = Clues(columns)
    _check_columns(job, columns, clues)
    if rating := columns.get("rating"):
        cells = (row.get(rating) for row in columns.table.preview(SURVEYED_ROWS))
        implied = scale_in_name(rating)
        if clues.is_library and not implied and set(clues.values(rating)) <= set("012345"):
            implied = (1, 5)  # such lists give 0 to what has not been rated
        job.ratings.survey(report.file, cells, implied, has_text=bool(text_columns(columns)))
    alike: Counter[bytes] = Counter()
    with SpooledTemporaryFile(SPOOLED_BYTES, "w+", encoding="ascii") as published:
        batches = parse_in_batches(columns, report, lambda: _make_parser(job, columns, alike))
        withdrawn = _write(job, report, batches, published)
        job.statuses.refuse_unknown(report.file)
        if withdrawn:  # of a double posting, one may be rejected and the other not
            published.seek(0)
            withdrawn.difference_update(map(str.strip, published))
    job.removed += sum(map(job.writer.remove_reviews, batched(sorted(withdrawn))))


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
        kept = without_erased(report, kept, _are_erased(job, [row for _, row in kept]))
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


def _are_erased(job: Job, rows: list[Parsed]) -> list[bool]:
    differing = [row.unmasked for row in rows if row.unmasked is not row.review]
    earlier = set(compress(differing, job.tombstones.reviews(differing)))
    erased = job.tombstones.reviews([row.review for row in rows])
    return [now or (bool(earlier) and row.unmasked in earlier) for row, now in zip(rows, erased, strict=True)]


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


def _check_columns(job: Job, columns: Columns, clues: Clues) -> None:
    """Refuse to go on without the item, or without anything else that the file seems to hold."""
    name, examples = columns.table.name, columns.table.examples
    if not job.about:
        columns.require("item", ", or --about ID if every review is about one item")
    for role in ("id", "user", "email", "rating", "time", "status", "hidden", "parent", "item_title", "text"):
        columns.get(role)
    has_accounts = columns.get("user") in examples or columns.get("email") in examples
    if not has_accounts and clues.is_library:
        _read_as_library(job, columns)
    elif not has_accounts and columns.get("author") and columns.chosen.get("user") != [""]:
        clues.doubt_author()
        for crowded in filter(job.people.identify, clues.crowded_names()):
            job.note(
                f"{crowded!r} wrote many reviews of one item, and was read as one person. "
                f"If it is a placeholder, add --guest {shlex.quote(crowded)}."
            )
    sort_texts(columns)
    if sides := clues.find_text():
        flags = " ".join(columns.flag("text", column) for column in (columns.get("text"), *sides))
        job.note(f"{name} also has {' and '.join(sides)}. To read them with the text, add {flags}.")
    if not text_columns(columns) and "text" not in columns.chosen:
        job.note(f"{name} has no text column, so its rows were read as ratings or purchases.")
    if "text" not in columns.chosen and _is_numeric(examples.get(columns.get("text"), [])):
        _doubt_text(job, columns)
    if text_columns(columns):  # without text, a title is the item's and not a review's
        columns.get("title")
    clues.find_statuses()
    clues.find_time()
    clues.find_rating()
    if not any(role in columns.roles for role in ("user", "email", "author")):
        if columns.unused():
            columns.require("user", f", or {columns.flag('user', '')} if the reviews have no authors")
        job.note(f"{name} names no authors, so its reviews are nobody's history.")


def _read_as_library(job: Job, columns: Columns) -> None:
    """In one person's list of books or films, the title and the author are the work's."""
    if "author" not in columns.chosen and simplify(columns.get("author")) in ("", "author", "authorname"):
        columns.roles["author"] = []
        job.note(
            f"{columns.table.name} is one person's list, and names no shopper, so it is nobody's history."
        )
        if "title" not in columns.chosen and simplify(columns.get("title")) == "title":
            columns.roles.setdefault("item_title", columns.roles["title"])
            columns.roles["title"] = []


def _doubt_text(job: Job, columns: Columns) -> None:
    """A column called `review` may hold the stars, with the words elsewhere."""
    name, examples = columns.get("text"), columns.table.examples
    problem = f"has only numbers in {name}, its column for the text."
    advice = f"If they are ratings, add {columns.flag('rating', name)}."
    text_names = set().union(*ranks("reviews", "text"))
    for other in columns.unused():
        if other in examples and (simplify(other) in text_names or is_prose(examples[other])):
            raise columns.fault(f"{problem} Add {columns.flag('text', other)} to read that one. {advice}")
    job.note(f"{columns.table.name} {problem} {advice}")


def _is_numeric(values: list[object]) -> bool:
    cells = [text for value in values if (text := str(value).strip().lower()) not in MISSING]
    return bool(cells) and all(map(NUMERIC.fullmatch, cells))


def _make_parser(job: Job, columns: Columns, alike: Counter[bytes]) -> Callable[[Row], Parsed | None]:
    """`alike` counts the file's rows that could be different strangers saying the same."""
    id_, rating, time = map(columns.get, ("id", "rating", "time"))
    read_text = make_text_reader(columns)
    item, parent, item_title = map(columns.get, ("item", "parent", "item_title"))
    title = columns.get("title") if text_columns(columns) or "title" in columns.chosen else ""
    statuses, hidden = columns.all("status"), columns.all("hidden")
    identify = _make_identifier(columns, job.people.identify)
    stored_id = _make_identifier(columns, job.people.stored_id)
    email = columns.get("email") if columns.get("user") or "author" in columns.roles else ""
    read_rating = job.ratings.read

    def time_column() -> Iterator[object]:
        return (row.get(time) for _, row in columns.table.rows() if not isinstance(row, BadRow))

    read_time = Times(columns.table.name, time_column, job.dates).read

    def parse_review(row: Row, review_id: str) -> Review | None:
        get = row.get
        user_id, item_id = identify(row), job.about or require_item(get(item))
        heading, body = to_title(get(title)), read_text(row)
        stars, seconds = read_rating(get(rating)), read_time(get(time))
        if not (user_id or body or heading) and stars is None:
            if str(get(rating)).strip() in ("0", "0.0"):  # listed, but not rated
                return None
            raise BadRow("no author, text or rating")
        digest = review_digest(heading, body)
        if not review_id:
            # A known author's changed rating is an edit. Between strangers, it tells two reviews apart.
            identity = f"{user_id or stars}\0{item_id}\0{seconds}\0{digest}"
            key = blake2b(identity.encode(), digest_size=8).digest()
            review_id = "r" + key.hex()
            # Only an author, a long text or a time of day shows that two such rows are one review.
            if not user_id and len(heading) + len(body) < DISTINCTIVE_CHARS and not (seconds or 0) % DAY:
                alike[key] += 1
                review_id += f"-{alike[key]}" if alike[key] > 1 else ""
        return Review(review_id, user_id, item_id, heading, body, stars, seconds, digest)

    def parse(row: Row) -> Parsed | None:
        shown = not (statuses or hidden) or job.statuses.is_shown(row, statuses, hidden)
        try:
            own_id = id_ and to_id(row.get(id_))
            unmasked = parse_review(row, own_id)
            if unmasked is None:
                return None
            review = with_masked_words(unmasked)
            if review.user_id and is_address(review.user_id):
                review = review._replace(user_id=stored_id(row))
        except BadRow:
            if shown:
                raise
            return None
        parent_id = to_id(row.get(parent)) if parent and parent != item else ""
        name = to_title(row.get(item_title)) if item_title else ""
        address = str(row.get(email) or "") if email else ""
        shown = shown and review.item_id not in SHOP_ITSELF
        return Parsed(review, unmasked, parent_id, name, shown, bool(own_id), address)

    return parse


def _make_identifier(
    columns: Columns, identify: Callable[[object], str | None]
) -> Callable[[Row], str | None]:
    """The account, else the e-mail address. Names, which many share, serve only a file that has neither."""
    if columns.chosen.get("user") == [""]:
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
