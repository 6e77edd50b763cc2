import pytest

from meshkit.client import SyncClient, _http
from tests.core.client.proxy import proxy_to
from tests.core.client.serving import TOKEN, RestartableHost


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    with RestartableHost(tmp_path_factory.mktemp("host")) as host:
        yield host


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(_http, "LONGEST_PAUSE", 0.05)


@pytest.fixture
def client(host):
    with host.client() as client:
        yield client


@pytest.fixture
def proxy(host):
    with proxy_to(lambda: host.url) as proxy:
        yield proxy


@pytest.fixture
def proxied(proxy):
    with SyncClient(proxy.url, token=TOKEN) as client:
        yield client
