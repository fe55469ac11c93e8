"""Texts about three subjects that share no word, so that even a tiny untrained encoder tells them apart."""

import random

WORDS = {
    "hotel": ["meal", "sister", "rained"],
    "film": ["plot", "cast", "ending"],
    "bus": ["friday", "hours", "took"],
}


def texts_and_subjects(sizes=(40, 30, 20), seed=0):
    """Different texts in random order. Each has its subject's name three times, and its other words twice."""
    rng, found = random.Random(seed), {}
    for (subject, words), size in zip(WORDS.items(), sizes, strict=True):
        wanted = len(found) + size
        while len(found) < wanted:
            found[" ".join(rng.sample([subject] * 3 + words * 2, 9))] = subject
    texts = rng.sample(list(found), len(found))
    return texts, [found[text] for text in texts]
