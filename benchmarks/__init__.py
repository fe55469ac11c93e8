"""Scripts that measure the figures in the docs. Run one from the project's root: `python -m benchmarks.NAME`."""
