import functools

import pytest

import meshkit as mk
from meshkit.client import SyncClient, _http
from tests.core.client.proxy import proxy_to
from tests.core.client.serving import TOKEN, RestartableHost
from tests.host.puppet import PUPPET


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


@pytest.fixture(params=["embedded", "remote"])
def where(request):
    return request.param


@pytest.fixture
def connect(where, client, tmp_path):
    def embedded(name, **options):
        return mk.connect_sync(PUPPET if name == "puppet" else name, **options)

    return functools.partial(client.connect if where == "remote" else embedded, cwd=tmp_path)
