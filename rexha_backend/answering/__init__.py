"""Answers pairs in time: the cache, the pairs in flight, and the stages that they pass through."""
