"""A real Ray cluster on loopback, whose machines have no torch and can contact nothing else."""

import os
import secrets
import shutil
import tempfile
import warnings
from unittest.mock import patch

import pytest

from clausewise.api.cluster.session import on_loopback

GUARD = """
import os, sys

def refuse(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        with open(os.path.join(os.path.dirname(__file__), "contacted"), "a") as file:
            print(host, file=file)
        raise OSError("not on loopback")

sys.addaudithook(refuse)
sys.modules["torch"] = None
"""


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The environment of every Python process that Ray starts. Ray's own folder needs a short path, for its sockets."""
    (folder := tmp_path_factory.mktemp("guard")).joinpath("sitecustomize.py").write_text(GUARD)
    own = tempfile.mkdtemp()
    paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    yield {"PYTHONPATH": paths, "RAY_TMPDIR": own, "RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_ADDRESS": ""}
    shutil.rmtree(own, ignore_errors=True)
    assert not (folder / "contacted").exists(), (folder / "contacted").read_text()


@pytest.fixture(scope="module")
def cluster(guarded):
    """A head that has no core to give, and two workers with one each."""
    from ray.cluster_utils import Cluster
    from ray.data import DataContext

    with warnings.catch_warnings(action="ignore"):  # Ray gives some of its own defaults by deprecated names.
        DataContext.get_current()
    with patch.dict(os.environ, guarded), on_loopback():
        nodes = Cluster(shutdown_at_exit=False)
        try:
            for cores in (0, 1, 1):
                nodes.add_node(num_cpus=cores, resources={"TPU": 0}, include_dashboard=False, object_store_memory=2**28)
            yield nodes
        finally:
            nodes.shutdown()
