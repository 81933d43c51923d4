"""From ids to a `Pair`: everything that is known about one shopper and one item. Start at `catalogue`."""
