import pytest

from meshkit.client import SyncClient
from tests.host.hosting import in_process
from tests.postgres import HOMES


@pytest.fixture
def host(tmp_path_factory, monkeypatch):
    """A real `meshkit serve`, which commands find through MONAD_HOME."""
    home = tmp_path_factory.mktemp("host") / "monad"
    with in_process(home) as api:
        monkeypatch.setenv("MONAD_HOME", str(home))
        for name, value in HOMES.environment(home).items():
            monkeypatch.setenv(name, value)
        yield api


@pytest.fixture
def client(host):
    with SyncClient() as client:
        yield client


@pytest.fixture
def session(client):
    """The id of shop/fix, whose members are the demo agents ada and bob."""
    session = client.projects.create_session(client.projects.create("shop").id, "fix").id
    for name in ("ada", "bob"):
        client.agents.put(name, provider="demo")
        client.members.add(session, name)
    return session
