"""Fixtures for all tests. Heavy imports wait until a test needs them."""

import functools
import shutil

import needs
import pytest

FURTHER_FAMILIES = ["albert", "roberta", "distilbert", "electra"]
BACKBONES = ["bert", *FURTHER_FAMILIES, "sanet", "textcnn"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow each test that downloads or opens a browser, and each case of a further encoder family."""
    for item in items:
        values = item.callspec.params.values() if hasattr(item, "callspec") else ()
        further = any(isinstance(value, str) and value in FURTHER_FAMILIES for value in values)
        if further or "browser" in item.fixturenames or item.get_closest_marker("download"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    """From a family's name (and, for a fine-tuned classifier, a tuple of labels) to a tiny model's folder."""
    import tiny

    return functools.cache(
        lambda family, labels=None: tiny.save_encoder(tmp_path_factory.mktemp(family), family, labels)
    )


@pytest.fixture(scope="session")
def backbone(encoder_folder):
    """From a name in BACKBONES, and any further settings, to the settings of a tiny backbone."""
    from clausewise import SANet, TextCNN, Transformer

    def make(name, **settings):
        if name == "sanet":
            return SANet(**{"hidden": 32, "embedding": 16, "learning_rate": 5e-3, "vectors": None, **settings})
        if name == "textcnn":
            return TextCNN(**{"filters": 12, "embedding": 16, "learning_rate": 5e-3, "vectors": None, **settings})
        return Transformer(encoder_folder(name), **{"learning_rate": 3e-3, **settings})

    return make


@pytest.fixture(scope="session")
def trained(backbone):
    """From a name in BACKBONES to a classifier trained on `tiny.reviews`. Shared, so tests must not change it."""
    import tiny

    from clausewise import TextClassifier

    return functools.cache(lambda name: TextClassifier(backbone(name), "atmix", epochs=8).fit(*tiny.reviews(160)))


@pytest.fixture(params=BACKBONES)
def family(request):
    """Runs a test once for each backbone; the quick suite has only BERT, SANet and TextCNN."""
    return request.param


@pytest.fixture(scope="session")
def model_folder(trained, tmp_path_factory):
    """A saved tiny SANet."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    trained("sanet").save(folder)
    return folder


@pytest.fixture
def cli(capfd):
    """Run the command line in this process. Gives the exit code, standard output and standard error."""
    from clausewise.cli import run

    def call(*arguments):
        capfd.readouterr()
        return run([str(argument) for argument in arguments]), *capfd.readouterr()

    return call


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright runs, no other test can start an event loop."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    needs.require(path, "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()
