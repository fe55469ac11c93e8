"""What every other package uses: errors, messages, progress, plain values, safe writes and the form of a result."""
