import pytest

from tests.governance.launching import open_desk
from tests.host.audit.audited import Audited
from tests.host.hosting import in_thread, migrated


@pytest.fixture
def team(tmp_path):
    with in_thread(migrated(tmp_path / "home")) as api:
        yield Audited(api)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with open_desk(tmp_path, monkeypatch) as desk:
        yield desk
