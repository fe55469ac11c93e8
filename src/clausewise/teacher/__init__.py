"""Teachers: a saved model, a Python function or a language model's address, each of which answers for texts."""
