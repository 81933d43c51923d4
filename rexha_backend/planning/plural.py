"""Makes a statement agree with a plural item. The writer does not know of a set, and says "it lasts"."""

import re

from rexha_backend.languages.spelling import plural_verb
from rexha_backend.words import words

_PLAIN = re.compile(r"it (\w+)((?: [\w'-]+)*)")  # one clause, without punctuation
_JOINED = re.compile(r"\b(?:and|but|or|yet)\b(.*)")
_SECOND_PRONOUN = re.compile(r" (?:it|its|itself)\b")  # which would have to agree too
_LATER_SUBJECT = re.compile(r"\b(?:that|when|if|to \w+ (?:an?|the|it|them|your))\b")


def may_have_an_empty_it(statement: str) -> bool:
    """In "it is easy to get a table", the pronoun is not the item."""
    return bool(_LATER_SUBJECT.search(statement))


def in_plural(statement: str) -> str:
    """With "they" for its "it", if the whole statement then agrees. Otherwise it is unchanged."""
    if not (found := _PLAIN.fullmatch(statement)):
        return statement
    verb, rest = plural_verb(found[1]), found[2]
    joined = words(" ".join(_JOINED.findall(rest)))
    has_second_verb = any(plural_verb(word) or word.endswith("n't") for word in joined)
    is_unsafe = has_second_verb or _SECOND_PRONOUN.search(rest) or may_have_an_empty_it(rest)
    return f"they {verb}{rest}" if verb and not is_unsafe else statement
