"""Profiles are made of highlights. What was derived without them is dropped, and queued to be made again."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.drop_table("readings")
    op.create_table(
        "readings",
        sa.Column("review_key", Key, sa.ForeignKey("reviews.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("recipe", sa.String(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("opinions", sa.JSON(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=False),
        sa.Column("delicate", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "workings",
        sa.Column("kind", sa.String(), primary_key=True),
        sa.Column("subject_key", Key, primary_key=True),
        sa.Column("content", sa.Text(), nullable=False),
    )
    op.add_column("cached_explanations", sa.Column("linked_item_id", sa.String()))
    op.create_index("ix_cached_explanations_linked_item_id", "cached_explanations", ["linked_item_id"])
    # A backfill (priority 1), in which the items with the most reviews go first. It belongs to no job.
    op.execute(
        """
        INSERT INTO outbox (kind, subject_key, first_job, last_job, priority, attempts, due, leased_until)
        SELECT kind, subject_key, -COALESCE(counts.reviews, 0), 0, 1, 0, 0, 0 FROM profiles
        LEFT JOIN (SELECT item_key, COUNT(*) AS reviews FROM reviews GROUP BY item_key) AS counts
        ON kind = 'item' AND counts.item_key = subject_key
        WHERE true ON CONFLICT DO NOTHING
        """
    )
    for table in ("cached_explanations", "profiles", "nodes"):
        op.execute(f"DELETE FROM {table}")
    op.execute("DELETE FROM vectors WHERE kind != 'review'")
