"""From a `Pair` to a `Plan`: which highlights and facts to tell this shopper. Start at `planners`."""
