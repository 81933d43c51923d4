"""A short fingerprint, for recipes, stamps and ids. These are stored, so it must never change."""

import hashlib
import json


def digest(*content: object) -> str:
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=12).hexdigest()


def review_digest(title: str, text: str) -> str:
    """The store keeps it, so it must never change."""
    return hashlib.blake2b(f"{title}\0{text}".encode(), digest_size=12).hexdigest()
