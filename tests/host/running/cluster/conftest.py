import logging

import pytest

from tests.host.hosting import in_thread


@pytest.fixture
def pair(home, url, caplog):
    """Two hosts on one database and one home. The test fails if either logs an error."""
    with in_thread(home, database=url) as first, in_thread(home, database=url) as second:
        yield first, second
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
