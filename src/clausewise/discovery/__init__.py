"""Finding the topics of texts that have no labels. `topics.find_topics` is the way in."""
