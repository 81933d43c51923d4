"""Erasing a user, an item or a review: first from what is served, then from every file."""
