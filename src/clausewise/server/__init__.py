"""The prediction server. `limits`, `request_log`, `watch` and `serve` import without the `serve` extra."""
