"""From an item's or a shopper's opinions to its highlights. `items.py` has the whole path."""
