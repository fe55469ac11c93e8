"""The HTTP server. `limits` and `running` import without the `serve` extra."""
