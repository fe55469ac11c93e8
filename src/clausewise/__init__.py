"""Text classifiers that show which clause decided each prediction."""
