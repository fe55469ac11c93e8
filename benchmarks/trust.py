"""Abstention on unfamiliar texts, `audit` beside cleanlab, and class imbalance. It needs requirements.txt."""

import argparse
from importlib.metadata import version

import numpy as np

from benchmarks.accuracy import default_model
from benchmarks.common import WORK, Results, each, labelled, made_by, paragraphs, table
from benchmarks.pages import write_pages

LEFT_OUT = 20
AUDITED, FLIPPED = 2000, 200


def open_set_model():
    """A model of banking77 without some classes, kept in work/; those classes; and its number of rows."""
    from clausewise import TextClassifier

    texts, labels = labelled("banking77", "train")
    unseen = np.random.default_rng(0).choice(sorted(set(labels)), LEFT_OUT, replace=False)
    kept = np.flatnonzero(~np.isin(labels, unseen))
    if not (folder := WORK / "banking57").exists():
        TextClassifier(epochs=2).fit([texts[row] for row in kept], [labels[row] for row in kept]).save(folder)
    return TextClassifier.load(folder), unseen, len(kept)


def unseen_classes():
    from sklearn.metrics import roc_auc_score

    model, unseen, rows = open_set_model()
    tests, gold = labelled("banking77", "test")
    novel, doubt, confidence = np.isin(gold, unseen), model.doubt(tests), model.predict_proba(tests).max(1)
    return {
        "train_rows": rows,
        "auroc": roc_auc_score(novel, doubt),
        "auroc_confidence": roc_auc_score(novel, -confidence),
        "known_abstain": np.mean(doubt[~novel] > 0),
        "unseen_abstain": np.mean(doubt[novel] > 0),
    }


def foreign_texts():
    pairs = {"banking77": "trec6", "sst2": "banking77"}
    return {
        model: default_model(model).abstains(labelled(data, "test", 1000)[0]).mean() for model, data in pairs.items()
    }


def flipped_labels():
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import cross_val_predict
    from sklearn.preprocessing import normalize

    from clausewise import audit
    from clausewise.training.recipe import Preset

    texts, labels = labelled("ag-news", "train", AUDITED)
    classes, gold = np.unique(labels, return_inverse=True)
    rng = np.random.default_rng(0)
    flipped = np.isin(np.arange(AUDITED), rng.choice(AUDITED, FLIPPED, replace=False))
    noisy = np.where(flipped, (gold + rng.integers(1, len(classes), AUDITED)) % len(classes), gold)
    found = audit(texts, classes[noisy])
    hits, suspect = flipped[[row["row"] - 1 for row in found]], np.array([row["suspect"] for row in found])

    from sentence_transformers import SentenceTransformer

    vectors = normalize(SentenceTransformer(Preset().english).encode(texts))
    linear = LogisticRegressionCV(Cs=[1, 3, 10, 30], cv=3, scoring="neg_log_loss", max_iter=300)
    quality = get_label_quality_scores(noisy, cross_val_predict(linear, vectors, noisy, cv=5, method="predict_proba"))
    return {
        "ours": hits[:FLIPPED].mean(),
        "cleanlab": flipped[np.argsort(quality)[:FLIPPED]].mean(),
        "suspects": int(suspect.sum()),
        "suspects_flipped": hits[suspect].mean(),
        "cleanlab_version": version("cleanlab"),
    }


def imbalance():
    from clausewise import TextClassifier

    rows = list(zip(*labelled("sst2", "train"), strict=True))
    chosen = [row for row in rows if row[1] == "positive"][:600] + [row for row in rows if row[1] == "negative"][:30]
    test, found = labelled("sst2", "test", 600), {}
    for backbone in ("auto", "sanet"):
        scores = TextClassifier(backbone).fit(*zip(*chosen, strict=True)).evaluate(*test)["per_class"]
        found[backbone] = {label: item["recall"] for label, item in scores.items()}
    return found


PARTS = {part.__name__: part for part in (unseen_classes, foreign_texts, flipped_labels, imbalance)}


def run(name):
    Results("trust").run(name, PARTS[name])


def sections():
    unseen, foreign, flips, skew = (Results("trust").runs[name] for name in PARTS)
    without = f"banking77 without {LEFT_OUT} classes ({unseen['train_rows']:,} rows)"
    rows = [
        [without, "The classes that it knows", f"{unseen['known_abstain']:.0%}"],
        [without, f"The {LEFT_OUT} others", f"{unseen['unseen_abstain']:.0%}"],
        ["banking77", "trec6's questions", f"{foreign['banking77']:.0%}"],
        ["sst2", "banking77's questions", f"{foreign['sst2']:.0%}"],
    ]
    yield (
        "benchmarks/trust.md",
        "out of scope",
        paragraphs(
            table(["Trained on", "Test texts", "Abstains on"], rows),
            f"The `doubt` score separates the unseen classes from the known ones with an AUROC of "
            f"{unseen['auroc']:.3f}. The confidence alone has {unseen['auroc_confidence']:.3f}.",
            made_by("trust", [unseen, foreign]),
        ),
    )
    rows = [["`audit`", f"{flips['ours']:.1%}"], [f"cleanlab {flips['cleanlab_version']}", f"{flips['cleanlab']:.1%}"]]
    yield (
        "benchmarks/trust.md",
        "audit",
        paragraphs(
            table([f"{FLIPPED} of {AUDITED:,} labels flipped", f"Flipped rows among the top {FLIPPED}"], rows),
            f"`audit` marks {flips['suspects']} rows as suspect, of which {flips['suspects_flipped']:.0%} are flipped.",
            made_by("trust", [flips]),
        ),
    )
    rows = [
        [f"`{name}`", *(f"{skew[name][label]:.0%}" for label in ("positive", "negative"))] for name in ("auto", "sanet")
    ]
    header = ["Backbone", "Recall of the large class", "Recall of the small class"]
    yield "benchmarks/accuracy.md", "imbalance", paragraphs(table(header, rows), made_by("trust", [skew]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    each(run, parser.parse_args().parts, 1)
    write_pages()


if __name__ == "__main__":
    main()
