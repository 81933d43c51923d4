"""Blind grading of highlights and composed explanations against their items' reviews."""
