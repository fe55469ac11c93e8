"""Scores for labels, explanations and attention, and comparisons over paired seeds."""
