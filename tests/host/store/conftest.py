import pytest

from tests import postgres


@pytest.fixture
def url():
    """Of a fresh PostgreSQL database with the host's tables."""
    with postgres.database() as fresh:
        yield fresh


@pytest.fixture
def empty_url():
    with postgres.database(migrated=False) as fresh:
        yield fresh
