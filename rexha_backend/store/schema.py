"""The tables. Callers' ids are strings named `id`; everything inside joins on integers named `key`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

metadata = MetaData()

# SQLite generates keys only for a column declared exactly INTEGER, which holds 64 bits there.
Key = BigInteger().with_variant(Integer, "sqlite")

# What users gave us.

meta = Table(
    "meta",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", JSON, nullable=False),
)

# `revision` rises with every write that could change the subject's profile. Keys are never reused,
# because vectors outside the store refer to them. Work begun on a revision below `floor` is not saved:
# it has been overtaken, or it read a review that is gone.
users = Table(
    "users",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("revision", Integer, nullable=False, default=0),
    Column("floor", Integer, nullable=False, default=0),
    Column("supplied_profile", Text),
    sqlite_autoincrement=True,
)

# The e-mail addresses that came with an account's reviews, by which the account can be erased.
addresses = Table(
    "addresses",
    metadata,
    Column("user_key", Key, ForeignKey("users.key", ondelete="CASCADE"), primary_key=True),
    Column("address", String, primary_key=True),  # see `hash_email`
)

items = Table(
    "items",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("revision", Integer, nullable=False, default=0),
    Column("floor", Integer, nullable=False, default=0),
    Column("supplied_profile", Text),
    Column("title", Text, nullable=False, default=""),
    Column("description", Text, nullable=False, default=""),
    # A variant has no profile of its own: its reviews count towards its parent's, which it shares.
    # See `families`.
    Column("parent_key", Key, ForeignKey("items.key"), index=True),
    sqlite_autoincrement=True,
)

facts = Table(
    "facts",
    metadata,
    Column("key", Key, primary_key=True),
    Column("item_key", Key, ForeignKey("items.key"), nullable=False, index=True),
    Column("relation", Text, nullable=False),
    Column("value", Text, nullable=False),
    sqlite_autoincrement=True,
)

# A rating or purchase without words is a review with empty text.
reviews = Table(
    "reviews",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("user_key", Key, ForeignKey("users.key"), index=True),  # NULL: nobody's history
    Column("item_key", Key, ForeignKey("items.key"), nullable=False, index=True),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("rating", Float),
    Column("time", Float),  # seconds since 1970, UTC
    Column("digest", String, nullable=False),  # of title and text
    sqlite_autoincrement=True,
)

reference_explanations = Table(
    "reference_explanations",
    metadata,
    Column("user_key", Key, ForeignKey("users.key"), primary_key=True),
    Column("item_key", Key, ForeignKey("items.key"), primary_key=True),
    Column("text", Text, nullable=False),
)

# What editors have decided. Items and reviews are named by id, which outlasts a deletion and a restore.
edits = Table(
    "edits",
    metadata,
    Column("key", Key, primary_key=True),
    Column("revision", Integer, nullable=False),  # rises across the table with each edit and each undo
    Column("time", Float, nullable=False),
    Column("caller", String, nullable=False),
    Column("action", String, nullable=False),  # see `edits.Action`
    Column("item_id", String, nullable=False),  # the head of a family; may be empty for a blocked word
    Column("target", String, nullable=False, index=True),  # a highlight's id, or a value in `blocks`
    Column("review_id", String, nullable=False, index=True),  # of a blocked review or quote
    Column("statement", Text, nullable=False),  # this and `label` are a rewording's
    Column("label", Text, nullable=False),
    Column("approves", JSON, nullable=False),  # by highlight id, a digest of the wording
    Column("undone_at", Float),
    Column("undone_by", String, nullable=False),
    Index("ix_edits_item", "item_id", "revision"),
    sqlite_autoincrement=True,
)

# The reviews that a rewording draws on. It stands while each of its parts has a review that is as it was.
edit_grounds = Table(
    "edit_grounds",
    metadata,
    Column("edit_key", Key, ForeignKey("edits.key", ondelete="CASCADE"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("review_id", String, primary_key=True, index=True),
    Column("digest", String, nullable=False),
)

# What `rexha build` derives from the above. `recipe` identifies the code and settings that made a row.

readings = Table(
    "readings",
    metadata,
    Column("review_key", Key, ForeignKey("reviews.key", ondelete="CASCADE"), primary_key=True),
    Column("digest", String, nullable=False),  # the review's, when it was read
    Column("recipe", String, nullable=False),
    Column("summary", Text, nullable=False),
    Column("opinions", JSON, nullable=False),
    Column("vectors", LargeBinary, nullable=False),  # float16 [opinions, dimensions], of their spans
    Column("delicate", Boolean, nullable=False),
)

workings = Table(
    "workings",
    metadata,
    Column("kind", String, primary_key=True),  # "item"
    Column("subject_key", Key, primary_key=True),
    Column("content", Text, nullable=False),  # `highlights.workings.Workings` as JSON
)

# The trees of summaries, which only the paper's prompt needs.
nodes = Table(
    "nodes",
    metadata,
    Column("kind", String, primary_key=True),  # "user" or "item"
    Column("subject_key", Key, primary_key=True),
    Column("level", Integer, primary_key=True),  # 0: a leaf, holding one review
    Column("position", Integer, primary_key=True),
    Column("digest", String, nullable=False),  # of the recipe and the children's digests
    Column("text", Text, nullable=False),
    Column("sources", JSON, nullable=False),  # keys of the reviews beneath
)

profiles = Table(
    "profiles",
    metadata,
    Column("kind", String, primary_key=True),
    Column("subject_key", Key, primary_key=True),
    Column("revision", Integer, nullable=False),  # the subject's, when it was built
    Column("recipe", String, nullable=False),
    Column("text", Text, nullable=False),  # the highlights' summary, or the tree's root
    Column("tally", Text, nullable=False),  # `highlights.highlight.Tally` as JSON
)

# What the desk sorts and filters by, from an item's profile, workings and edits.
overviews = Table(
    "overviews",
    metadata,
    Column("kind", String, primary_key=True),  # "item"
    Column("subject_key", Key, primary_key=True),
    Column("status", String, nullable=False),  # see `overviews.Status`
    Column("reviews", Integer, nullable=False),
    Column("complaints", Integer, nullable=False),  # the authors behind its commonest complaint
    Column("rejected", Integer, nullable=False),  # statements that the gate refused
    Column("safety_reports", Integer, nullable=False),
)

# float16 [1 + n, dimensions]. For a review: its summary alone. For a user or item: the mean of its
# reviews' summaries (equation 7), then the statements of its tally.
vectors = Table(
    "vectors",
    metadata,
    Column("encoder", String, primary_key=True),
    Column("kind", String, primary_key=True),  # "review", "user" or "item"
    Column("subject_key", Key, primary_key=True),
    Column("stamp", String, nullable=False),  # identifies the reading or profile that was embedded
    Column("data", LargeBinary, nullable=False),
)

# What the server keeps.

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("scope", String, nullable=False),
    Column("created", Float, nullable=False),
    Column("revoked", Float),
)

blocks = Table(
    "blocks",
    metadata,
    Column("kind", String, primary_key=True),  # see `blocks.Kind`
    Column("value", String, primary_key=True),
)

# In these two, `user_id` is spelled as in `users`, but may name a shopper who has no row there.
audit_log = Table(
    "audit_log",
    metadata,
    Column("key", Key, primary_key=True),
    Column("time", Float, nullable=False),
    Column("caller", String, nullable=False),
    Column("user_id", String, nullable=False, index=True),
    Column("item_id", String, nullable=False, index=True),
    Column("explanation_id", String, nullable=False),
    Column("model_version", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("evidence", JSON, nullable=False),  # ids, without quotes
)

cached_explanations = Table(
    "cached_explanations",
    metadata,
    Column("key", Key, primary_key=True),  # rises with each write, so the lowest is evicted first
    Column("query", String, nullable=False, unique=True),  # a digest
    Column("revision", String, nullable=False),  # a digest of all else that the text depends on
    Column("user_id", String, nullable=False, index=True),
    Column("item_id", String, nullable=False, index=True),
    Column("linked_item_id", String, index=True),  # another item, whose review it quotes
    Column("explanation", Text, nullable=False),  # as JSON
    sqlite_autoincrement=True,
)

# The review vectors that Milvus has acknowledged. What differs from `vectors` is still to be sent.
indexed = Table(
    "indexed",
    metadata,
    Column("collection", String, primary_key=True),
    Column("review_key", Key, primary_key=True),
    Column("stamp", String, nullable=False),
)

# Live updates and erasure.

# One row for each thing to bring up to date, however many writes asked for it. Times are seconds since 1970.
outbox = Table(
    "outbox",
    metadata,
    Column("kind", String, primary_key=True),  # see `outbox.Kind`
    Column("subject_key", Key, primary_key=True),
    Column("first_job", Key, nullable=False, index=True),
    Column("last_job", Key, nullable=False),
    Column("priority", Integer, nullable=False),  # lower first
    Column("attempts", Integer, nullable=False, default=0),
    Column("due", Float, nullable=False, default=0.0),  # not before this, after a failure
    Column("sent", Float),  # when it went to the broker, until a worker takes it
    Column("lease", String),  # names the task that is working on it
    Column("leased_until", Float, nullable=False, default=0.0),
    Column("error", Text),
    Index("ix_outbox_order", "priority", "first_job"),
)

# What was deleted or unpublished, without its words. An old file can bring it back, so an erasure must
# still find it, and then turns these rows into tombstones.
removed_reviews = Table(
    "removed_reviews",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", String, nullable=False, index=True),
    Column("user_id", String, index=True),
    Column("item_id", String, nullable=False, index=True),
    Column("time", Float),
    Column("digest", String, nullable=False),
    Column("length", Integer, nullable=False),  # of title and text
)

removed_references = Table(
    "removed_references",
    metadata,
    Column("user_id", String, primary_key=True),
    Column("item_id", String, primary_key=True, index=True),
    Column("mark", String, primary_key=True),  # the tombstone that it would have
)

removed_items = Table(
    "removed_items",
    metadata,
    Column("id", String, primary_key=True),
    Column("parent_id", String, index=True),
)

erasures = Table(
    "erasures",
    metadata,
    Column("key", Key, primary_key=True),
    Column("subject", String, nullable=False, index=True),  # a keyed hash of the kind and id
    Column("receipt", JSON, nullable=False),
    Column("purged", Float),
)

tombstones = Table(
    "tombstones",
    metadata,
    Column("mark", String, primary_key=True),
    Column("erasure_key", Key),  # NULL: a leftover of schema 0001, which nothing looks up
    Column("time", Float),  # for a user: of the newest review that was erased
)
