"""Everything that users call, timed."""
