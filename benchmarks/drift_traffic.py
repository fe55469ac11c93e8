"""The models of the drift benchmark, and what they say of usual texts and of new ones."""

import pickle
from typing import NamedTuple

import numpy as np

from benchmarks.common import WORK, labelled, timed_command, trained_model
from clausewise.api.models import open_model
from clausewise.api.predict import predict
from clausewise.core.progress import Reporter
from clausewise.data import write_rows

USUAL_TEXTS, NEW_TEXTS = 2500, 600


class Case(NamedTuple):
    """A model trains on the first `rows`. The new texts are of classes that it never saw, or of another data set."""

    data: str
    rows: int | None
    left_out: int = 0
    foreign: str | None = None
    split: str = "train"

    @property
    def name(self):
        return f"{self.data}-" + (f"and-{self.foreign}" if self.foreign else f"without-{self.left_out}")


TUNING = [Case("hwu64", 2000, left_out=16), Case("sst2", None, foreign="yelp-sentences")]
REPORTED = [
    Case("stackoverflow", 1000, left_out=5, split="test"),
    Case("banking77", 1500, left_out=20),
    Case("banking77", None, foreign="insurance-requests"),
]


def model_and_texts(case):
    """The model's folder; usual texts that it has not seen; and new ones."""
    if case.foreign:
        usual, new = labelled(case.data, "test", USUAL_TEXTS)[0], labelled(case.foreign, "test", NEW_TEXTS)[0]
        return trained_model(case.data, case.rows), usual, new
    texts, labels = labelled(case.data, case.split)
    unseen = np.random.default_rng(0).choice(sorted(set(labels)), case.left_out, replace=False).tolist()
    known = [{"text": text, "label": label} for text, label in zip(texts, labels, strict=True) if label not in unseen]
    if not (folder := WORK / case.name).exists():
        write_rows(known[: case.rows], rows := folder.with_suffix(".jsonl"))
        timed_command("train", rows, "-o", folder)
    new = [text for text, label in zip(texts, labels, strict=True) if label in unseen]
    return folder, [row["text"] for row in known[case.rows :][:USUAL_TEXTS]], new[:NEW_TEXTS]


def answers(case):
    """The model, and its results for the usual texts and for the new ones, which are kept in work/."""
    folder, *texts = model_and_texts(case)
    model = open_model(folder, Reporter())
    if not (kept := WORK / f"{case.name}.pickle").exists():
        kept.write_bytes(pickle.dumps([predict(model, own) for own in texts]))
    return model, *pickle.loads(kept.read_bytes())
