"""The one training loop, and what surrounds it: examples, the validation split, checkpoints."""
