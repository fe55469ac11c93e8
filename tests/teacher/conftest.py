import pytest
from chat_server import ChatServer

from clausewise import TextClassifier


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache of answers, and an environment with no key. Gives the cache's file."""
    for name in ("CLAUSEWISE_TEACHER_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "clausewise" / "answers.sqlite"


@pytest.fixture
def serve():
    """Starts a `ChatServer`."""
    servers = []

    def start(reply):
        servers.append(ChatServer(reply))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def student(backbone):
    """An untrained tiny classifier, with any further settings."""
    return lambda **settings: TextClassifier(backbone("bert"), **{"epochs": 1, **settings})
