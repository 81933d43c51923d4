"""Editors' edits, and the figures that the desk lists items by."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "edits",
        sa.Column("key", Key, primary_key=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("time", sa.Float(), nullable=False),
        sa.Column("caller", sa.String(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("item_id", sa.String(), nullable=False),
        sa.Column("target", sa.String(), nullable=False, index=True),
        sa.Column("review_id", sa.String(), nullable=False, index=True),
        sa.Column("statement", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("approves", sa.JSON(), nullable=False),
        sa.Column("undone_at", sa.Float()),
        sa.Column("undone_by", sa.String(), nullable=False),
        sa.Index("ix_edits_item", "item_id", "revision"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "edit_grounds",
        sa.Column("edit_key", Key, sa.ForeignKey("edits.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("part", sa.Integer(), primary_key=True),
        sa.Column("review_id", sa.String(), primary_key=True, index=True),
        sa.Column("digest", sa.String(), nullable=False),
    )
    op.create_table(
        "overviews",
        sa.Column("kind", sa.String(), primary_key=True),
        sa.Column("subject_key", Key, primary_key=True),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("reviews", sa.Integer(), nullable=False),
        sa.Column("complaints", sa.Integer(), nullable=False),
        sa.Column("rejected", sa.Integer(), nullable=False),
        sa.Column("safety_reports", sa.Integer(), nullable=False),
    )
    op.execute("DELETE FROM cached_explanations")  # they have no disclosure
