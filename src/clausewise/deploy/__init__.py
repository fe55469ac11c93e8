"""Shipping a model: exports and the server."""
