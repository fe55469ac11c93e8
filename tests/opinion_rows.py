"""Model-written reviews with known opinions, in the words that the tiny encoders know."""

import random

import tiny

TOPICS = ["hotel", "meal", "music"]


def reviews(count=120, seed=0):
    """Texts of an aside and one or two opinions, and those opinions with their offsets."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        said = [(topic, rng.random() < 0.5) for topic in rng.sample(TOPICS, rng.choice([1, 2]))]
        clauses = [f"the {topic} was {rng.choice(tiny.GOOD if good else tiny.BAD)}." for topic, good in said]
        text = " ".join([*clauses, f"{rng.choice(tiny.ASIDES)}."][:: rng.choice([1, -1])])
        texts.append(text)
        labels.append([{"topic": topic, "sentiment": "positive" if good else "negative"} for topic, good in said])
    return texts, labels


def pairs(opinions):
    return {(each["topic"], each["sentiment"]) for each in opinions}
