"""What the doctests in src/ share. Each runs in an empty folder."""

import os

import pytest

# Tiny models gain nothing from threads, and lose much when the machine is busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def example_model():
    """The model of `TextClassifier`'s own example."""
    from clausewise import TextClassifier

    texts = [f"the {dish} was {word}" for dish in ("soup", "fish", "wine", "cake") for word in ("lovely", "awful")]
    return TextClassifier("textcnn").fit(texts, ["good", "bad"] * 4)


@pytest.fixture(autouse=True)
def doctest_setting(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        if request.node.name.startswith("clausewise.classifier."):
            model = request.getfixturevalue("example_model")
            request.node.dtest.globs |= {"model": model, "TextClassifier": type(model)}
