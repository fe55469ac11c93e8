import pytest


@pytest.fixture
def save(tmp_path):
    """Write a string or bytes, exactly, and give the path."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def reviews():
    """Twelve texts without a comma or a quote, and their labels."""
    things = ["parcel", "kettle", "blue lamp", "second strap", "manual", "charger"]
    return [
        pair
        for thing in things
        for pair in [(f"The {thing} was just what I wanted.", "good"), (f"My {thing} broke within a week", "bad")]
    ]
