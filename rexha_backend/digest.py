"""A short fingerprint, for recipes, stamps and ids. These are stored, so it must never change."""

import hashlib
import json


def digest(*content: object) -> str:
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=12).hexdigest()
