"""Makes a statement agree with a plural item. The writer does not know of a set, and says "it lasts"."""

import re

from rexha_backend.languages.spelling import plural_verb
from rexha_backend.words import words

_PLAIN = re.compile(r"it (\w+)((?: [\w'-]+)*)")  # one clause, without punctuation
_JOINED = re.compile(r"\b(?:and|but|or|yet)\b(.*)")
# A second pronoun would have to agree too. In "it is easy to get a table", the first is not the item.
_UNSAFE = re.compile(r"\b(?:it|its|itself|that|when|if|to \w+ (?:an?|the|them|your))\b")


def in_plural(statement: str) -> str:
    """With "they" for its "it", if the whole statement then agrees. Otherwise it is unchanged."""
    if not (found := _PLAIN.fullmatch(statement)):
        return statement
    verb, rest = plural_verb(found[1]), found[2]
    joined = words(" ".join(_JOINED.findall(rest)))
    has_second_verb = any(plural_verb(word) or word.endswith("n't") for word in joined)
    return f"they {verb}{rest}" if verb and not (has_second_verb or _UNSAFE.search(rest)) else statement
