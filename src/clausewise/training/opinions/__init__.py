"""Training an opinion model: from names, example clauses, topics, opinions and ratings, in any combination."""
