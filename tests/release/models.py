"""Small model folders as a release saved them, and what that release answered.

`python -m release.models FOLDER`, run in `tests/` with a release on the path, writes a new set. A set that is
committed is never written again: it stands for the folders that users have.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import tiny
from tiny import topics

from clausewise import SANet, TextClassifier, TextCNN, Transformer

TEXTS = [
    "the film was great, we took the bus.",
    "The plot was DULL; it rained all day!",
    "we went on friday, the meal was lovely, the cast was awful.",
    "unseen words 你好",
    "my sister came too, the cast was superb. " * 6,  # Longer than the encoders' window.
    "",
]
CLAUSES = [[(0, 19), (20, 36)], [(0, 18), (19, 37)], [(0, 18), (19, 39), (40, 59)]]


def answers(model, methods):
    """What a user sees of a model. The spans are given, so that a better clause splitter changes nothing here."""
    explained = {method: model.explain(TEXTS[:3], method, clauses=CLAUSES) for method in methods}
    explained["occlusion by word"] = model.explain(TEXTS[:1], "occlusion", "word")
    return {
        "classes": model.classes_.tolist(),
        "predictions": model.predict(TEXTS[:-1]).tolist(),
        "probabilities": model.predict_proba(TEXTS).astype(float).round(6).tolist(),
        "doubt": model.doubt(TEXTS[:-1]).astype(float).round(6).tolist(),
        "abstains": model.abstains(TEXTS).tolist(),
        "spans": {
            name: [[start, end, round(score, 6)] for explanation in found for start, end, score in explanation.spans]
            for name, found in explained.items()
        },
    }


def save_models(folder):
    """Train, calibrate and save one model of each kind. The encoders are written to the current folder."""
    for sizes in tiny.FAMILIES.values():
        sizes |= {name: 8 for name in ("hidden_size", "dim", "intermediate_size", "hidden_dim") if name in sizes}
        sizes |= {name: 8 for name in ("embedding_size",) if name in sizes}
    backbones = {name: Transformer(tiny.save_encoder(name, name), learning_rate=0.02) for name in tiny.FAMILIES}
    backbones["sanet"] = SANet(hidden=8, embedding=8, learning_rate=0.02)
    backbones["textcnn"] = TextCNN(filters=4, embedding=8, learning_rate=0.02)
    texts, labels = tiny.reviews(400, noise=0.1)
    for name, backbone in backbones.items():
        target = 0.9 if name == "textcnn" else None
        TextClassifier(backbone, epochs=4, target_accuracy=target).fit(texts, labels).save(folder / name)
    TextClassifier(backbones["bert"], epochs=6).fit(texts, list(map(topics, texts))).save(folder / "multi-label")
    TextClassifier.load(folder / "bert").export(folder / "onnx")
    TextClassifier.load(folder / "bert").export(folder / "onnx-int8", "onnx-int8", force=True)
    TextClassifier.load(folder / "multi-label").export(folder / "onnx-multi-label")


if __name__ == "__main__":
    output = Path(sys.argv[1]).resolve()
    output.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        save_models(output)
    lines = []
    for path in sorted(output.iterdir()):
        methods = ["combined", "attention", "shapley", "occlusion", "alone"]
        methods += [] if path.name.startswith("onnx") else ["gradients"]
        methods += ["cam"] if path.name == "textcnn" else []
        lines.append(json.dumps({"model": path.name, **answers(TextClassifier.load(path), methods)}) + "\n")
    (output / "expected.jsonl").write_text("".join(lines))
