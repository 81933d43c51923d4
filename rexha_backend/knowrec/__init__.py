"""KnowRec (arXiv 2308.15813): an item's facts and a shopper's purchases become a text and a rating."""
