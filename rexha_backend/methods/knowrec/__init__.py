"""KnowRec (arXiv 2308.15813): an item's facts and a shopper's purchases become a text and a rating."""

from rexha_backend.methods.knowrec.method import KnowRecMethod

METHOD = KnowRecMethod
