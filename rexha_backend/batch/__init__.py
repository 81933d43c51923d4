"""`rexha batch`: explains a file of pairs."""
