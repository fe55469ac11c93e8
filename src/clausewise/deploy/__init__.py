"""Exports: a model in the format of another engine."""
