"""A writer whose words are known, for catalogues of short, plain sentences."""

from unittest.mock import patch

from rexha_backend.highlights.writer import Worded, Writer


class PlainWriter(Writer):
    """Repeats each group's most typical sentence."""

    recipe, num_quotes, is_strong = "plain", 1, False

    def write(self, commissions):
        return [[_repeated(group[0].quote) for group in each.groups] for each in commissions]

    def close(self):
        """It holds nothing."""


def _repeated(quote):
    """Its last word is its topic, as a noun."""
    statement = quote[0].lower() + quote[1:].rstrip(".!")
    *before, last = statement.split()
    return Worded(statement, topic=last + "ness" * ("is" in before))


def plain_writer():
    """A context in which this process's builds use `PlainWriter`."""
    return patch("rexha_backend.building.profiler.open_writer", lambda *_: PlainWriter())
