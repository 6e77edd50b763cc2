import pytest

from tests.host.rules.audit.audited import Audited


@pytest.fixture
def team(api):
    return Audited(api)
