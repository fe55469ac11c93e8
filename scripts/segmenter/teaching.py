"""The teacher's two lessons, and the texts that it labels after each."""

import json
import random
from math import nan

from scripts.segmenter.final_cuts import final_cuts
from scripts.segmenter.passages import Passage, documents, in_turn, passage, roughened
from scripts.segmenter.remarks import Remark, Remarks
from scripts.segmenter.sources import WORK, english_texts, foreign_texts
from scripts.segmenter.teacher import Teacher


def teacher_of_units():
    """It learns the discourse units and the sentences of the annotated English, partly without case and marks."""
    folder, rng = WORK / "teacher-units", random.Random(0)
    if not folder.exists():
        corpus = documents()
        epochs = [[roughened(p, rng) if rng.random() < 0.3 else p for p in in_turn(corpus, rng)] for _ in range(3)]
        epochs = [[p._replace(labels=[(*label, nan) for label in p.labels]) for p in epoch] for epoch in epochs]
        Teacher().fit(epochs, folder)
    return Teacher(folder)


def teacher_of_clauses():
    """It goes on to learn the final cuts, from that English and from drawn remarks in many languages."""
    folder, rng = WORK / "teacher-clauses", random.Random(0)
    if not folder.exists():
        remarks = Remarks(rng)
        lesson = rng.sample(final_cuts(list(in_turn(documents(), rng))), 1000) + [remarks.draw() for _ in range(2000)]
        passages = [(remark.roughened(rng) if rng.random() < 0.25 else remark).passage() for remark in lesson]
        teacher_of_units().fit([passages], folder, frozen=3)
    return Teacher(folder)


def english():
    """English passages with the teacher's labels, as (source, passage)."""
    return _labelled("english", teacher_of_units, english_texts, passage)


def foreign():
    """Passages in other languages with the teacher's labels, as (language, passage)."""
    return _labelled("foreign", teacher_of_clauses, foreign_texts, lambda text: Remark.marked(text).passage())


def _labelled(name, teacher, texts, read):
    path = WORK / f"{name}.json"
    if not path.exists():
        sources, passages = zip(
            *((source, found) for source, text in texts() if (found := read(text)).words), strict=True
        )
        path.write_text(json.dumps(list(zip(sources, teacher().labelled(passages), strict=True))), encoding="utf-8")
    return [(source, Passage(*found)) for source, found in json.loads(path.read_text(encoding="utf-8"))]
