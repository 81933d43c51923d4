"""From a review to its opinions."""
