"""What an erasure needs in order to find what was removed before it, and an address's account."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "addresses",
        sa.Column("user_key", Key, sa.ForeignKey("users.key", ondelete="CASCADE"), primary_key=True),
        sa.Column("address", sa.String(), primary_key=True),
    )
    op.create_table(
        "removed_reviews",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", sa.String(), nullable=False, index=True),
        sa.Column("user_id", sa.String(), index=True),
        sa.Column("item_id", sa.String(), nullable=False, index=True),
        sa.Column("time", sa.Float()),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
    )
    op.create_table(
        "removed_references",
        sa.Column("user_id", sa.String(), primary_key=True),
        sa.Column("item_id", sa.String(), primary_key=True, index=True),
        sa.Column("mark", sa.String(), primary_key=True),
    )
    op.create_table(
        "removed_items",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("parent_id", sa.String(), index=True),
    )
