"""The editor's desk: listing and showing items, making and undoing edits, and the spreadsheet."""
