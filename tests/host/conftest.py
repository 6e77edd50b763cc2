import logging

import pytest

from tests import postgres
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


@pytest.fixture
def url():
    """Of a fresh PostgreSQL database with the host's tables."""
    with postgres.database() as fresh:
        yield fresh


@pytest.fixture
def empty_url():
    with postgres.database(migrated=False) as fresh:
        yield fresh
