"""Blind grading of served explanations, for strangers and for shoppers with a history."""
