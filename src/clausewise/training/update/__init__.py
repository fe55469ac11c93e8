"""Updating a trained model with corrections, new rows and new classes. `run.update` is the way in."""
