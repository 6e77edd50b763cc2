import pytest

from tests.host.teams import Team
from tests.host.tools.members import started


@pytest.fixture
def team(api):
    return Team(api)


@pytest.fixture
def ada(team):
    return started(team, "ada")


@pytest.fixture
def bob(team):
    return started(team, "bob")
