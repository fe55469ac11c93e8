"""What some tests need from the machine: a system program, or the folder of public data."""

import os
from pathlib import Path

import pytest


def require(available, what):
    """Skip when something that a system package provides is missing; under `.ci/run`, fail instead."""
    if available:
        return
    if os.environ.get("CLAUSEWISE_REQUIRE_TOOLS"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def shared(relative):
    """A path inside the CLAUSEWISE_DATA folder; skips the test where there is no such folder."""
    root = os.environ.get("CLAUSEWISE_DATA")
    if not root or not (Path(root) / relative).exists():
        pytest.skip("CLAUSEWISE_DATA does not point at the public data")
    return Path(root).resolve() / relative
