import pytest

from tests.host.hosting import in_thread, migrated
from tests.host.rules.audit.audited import Audited
from tests.host.rules.governance.launching import open_desk


@pytest.fixture
def team(tmp_path):
    with in_thread(migrated(tmp_path / "home")) as api:
        yield Audited(api)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with open_desk(tmp_path, monkeypatch) as desk:
        yield desk
