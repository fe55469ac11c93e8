"""The prediction server. `limits` and `serve` import without the `serve` extra."""
