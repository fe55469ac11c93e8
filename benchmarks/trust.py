"""Abstention on unfamiliar texts, `audit` beside cleanlab, and lopsided classes.

It needs the sst2 and banking77 models of `benchmarks.accuracy`, and cleanlab from requirements.txt.
"""

import argparse
from importlib.metadata import version

import numpy as np

from benchmarks.common import WORK, Results, each, labelled, publish, table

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
    novel, verdicts = np.isin(gold, unseen), model._model.judge(model.embed(tests))
    return {
        "train_rows": rows,
        "auroc": roc_auc_score(novel, verdicts.doubt),
        "auroc_confidence": roc_auc_score(novel, -verdicts.confidence),
        "known_abstain": verdicts.abstain[~novel].mean(),
        "unseen_abstain": verdicts.abstain[novel].mean(),
    }


def foreign_texts():
    from clausewise import TextClassifier

    pairs = {"banking77": "trec6", "sst2": "banking77"}
    return {
        model: TextClassifier.load(WORK / model).abstains(labelled(data, "test", 1000)[0]).mean()
        for model, data in pairs.items()
    }


def flipped_labels():
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import cross_val_predict
    from sklearn.preprocessing import normalize

    from clausewise import audit
    from clausewise.models.presets import Preset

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


def lopsided():
    from clausewise import TextClassifier

    rows = list(zip(*labelled("sst2", "train"), strict=True))
    chosen = [row for row in rows if row[1] == "positive"][:600] + [row for row in rows if row[1] == "negative"][:30]
    test, found = labelled("sst2", "test", 600), {}
    for backbone in ("auto", "sanet"):
        scores = TextClassifier(backbone).fit(*zip(*chosen, strict=True)).evaluate(*test)["per_class"]
        found[backbone] = {label: item["recall"] for label, item in scores.items()}
    return found


PARTS = {part.__name__: part for part in (unseen_classes, foreign_texts, flipped_labels, lopsided)}


def run(name):
    Results("trust").run(name, PARTS[name])


def write_page(runs):
    unseen, foreign, flips, skew = (runs[name] for name in PARTS)
    rows = [
        [
            f"banking77 without {LEFT_OUT} classes ({unseen['train_rows']:,} rows, 2 epochs): AUROC of `doubt`",
            "0.88",
            f"**{unseen['auroc']:.3f}** (confidence alone: {unseen['auroc_confidence']:.3f})",
        ],
        [
            "The same model abstains on known / unseen classes",
            "",
            f"{unseen['known_abstain']:.0%} / {unseen['unseen_abstain']:.0%}",
        ],
        ["The banking77 model abstains on trec6's questions", "80%", f"**{foreign['banking77']:.0%}**"],
        ["The sst2 model abstains on 1,000 of banking77's questions", "80%", f"**{foreign['sst2']:.0%}**"],
    ]
    publish("trust.md", "abstention", table(["Test", "Goal", "Result"], rows))
    publish(
        "trust.md",
        "audit",
        f"With {FLIPPED} of {AUDITED:,} ag-news labels flipped at random, **{flips['ours']:.1%}** of the top {FLIPPED} "
        f"are flipped rows (the goal is 75%).\ncleanlab {flips['cleanlab_version']} gets {flips['cleanlab']:.1%}, with "
        f"the same encoder and a logistic regression tuned by cross-validation.\n{flips['suspects']} rows are marked "
        f"suspect, and {flips['suspects_flipped']:.0%} of those are flipped ones.",
    )
    rows = [
        [f"`{name}`", *(f"{skew[name][label]:.0%}" for label in ("positive", "negative"))] for name in ("auto", "sanet")
    ]
    publish("training.md", "lopsided", table(["Backbone", "Recall of the large class", "Of the small class"], rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    each(run, parser.parse_args().parts, 1)
    if set(runs := Results("trust").runs) >= set(PARTS):
        write_page(runs)


if __name__ == "__main__":
    main()
