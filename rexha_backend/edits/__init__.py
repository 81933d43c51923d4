"""What editors' edits do to an item's highlights. `desk` makes the edits, and `lookup` applies them."""
