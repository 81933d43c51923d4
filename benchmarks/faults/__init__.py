"""Kills and partitions during writes and explanations, and a count of the damage."""
