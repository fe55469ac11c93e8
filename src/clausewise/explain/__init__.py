"""Explanations: one file per method."""
