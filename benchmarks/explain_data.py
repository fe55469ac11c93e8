"""The rows and models that the explanation benchmarks share."""

from benchmarks.common import WORK, labelled, records

REVIEWS = 30
SMALL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_FOLDER = WORK / "sst2-small"
PINNED = {"learning_rate": 1.5e-4, "batch_size": 32, "dropout": 0.0, "thin_beyond": None, "probe": False}


def scoring_reviews():
    return records("movie-rationales", "dev", REVIEWS)


def e5_model():
    """The model on which the methods are compared, with its settings pinned. It is kept in work/."""
    from clausewise import TextClassifier, Transformer

    if not (folder := WORK / "sst2-e5").exists():
        backbone = Transformer("intfloat/e5-small-v2", frozen_layers=6, **PINNED)
        TextClassifier(backbone, "atmix", epochs=2).fit(*labelled("sst2", "train")).save(folder)
    return TextClassifier.load(folder)


def small_model():
    """The small transformer, trained plainly on 2000 rows of sst2. It is kept in work/."""
    from clausewise import TextClassifier, Transformer

    if not SMALL_FOLDER.exists():
        backbone = Transformer(SMALL, frozen_layers=3, **PINNED)
        TextClassifier(backbone, "none", epochs=3).fit(*labelled("sst2", "train", 2000)).save(SMALL_FOLDER)
    return TextClassifier.load(SMALL_FOLDER)


def column(rows, name):
    return [row.get(name) for row in rows]
