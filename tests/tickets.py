"""Tickets with label columns: two that nest, and two that stand apart. A child's name repeats under several parents."""

import random

import pandas as pd

TREE = {
    "billing": {"refund": "money back", "invoice": "the receipt", "other": "some charge"},
    "delivery": {"late": "still waiting", "damaged": "a crushed box", "other": "some courier"},
    "account": {"login": "my password", "close": "leaving you"},
}
PATHS = {(parent, child) for parent, children in TREE.items() for child in children}
ABOUT = {"billing": "my payment", "delivery": "my parcel", "account": "my profile"}
MOODS = {"angry": "this is outrageous", "calm": "no hurry at all", "other": "anyway"}
CHANNELS = {"mail": "sent by mail", "other": "sent somehow"}
LEVELS, APART = ["category", "subcategory"], ["mood", "channel"]
VAGUE = [f"about {about}, {mood}, sent by mail." for about in ABOUT.values() for mood in MOODS.values()]
"""They name a parent and no child."""


def tickets(count=320, seed=0, vague=0.0):
    """A share of the texts is `vague`: it does not say which child it is."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        parent, child = sorted(PATHS)[number % len(PATHS)]
        mood, channel = rng.choice([*MOODS]), rng.choice([*CHANNELS])
        clauses = [f"about {ABOUT[parent]}", MOODS[mood], CHANNELS[channel], f"ticket {seed}x{number}"]
        if rng.random() >= vague:
            clauses.insert(1, TREE[parent][child])
        rows.append([", ".join(clauses) + ".", parent, child, mood, channel])
    return pd.DataFrame(rows, columns=["text", *LEVELS, *APART], dtype=object)
