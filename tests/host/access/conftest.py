import pytest

from tests.host.audit.audited import Audited


@pytest.fixture
def team(api):
    return Audited(api)
