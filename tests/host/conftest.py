import logging

import pytest

from tests.host.hosting import in_thread, migrated


@pytest.fixture
def home(tmp_path):
    """A host's home. Beside it is the `workspace` that runtimes start in."""
    return tmp_path / "home"


@pytest.fixture
def api(home, caplog):
    """A client of a new host. The test fails if the host logs an error."""
    with in_thread(migrated(home)) as client:
        yield client
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]


@pytest.fixture
def runtime(api):
    return api.start()
