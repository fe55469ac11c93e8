"""Ways to fit a linear head to vectors that are already computed. None needs torch."""
