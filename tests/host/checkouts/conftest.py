import pytest

from tests.host.checkouts.repositories import Pair, new_repository
from tests.host.teams import Team


@pytest.fixture
def shop(tmp_path):
    """The user's repository."""
    return new_repository(tmp_path / "shop")


@pytest.fixture
def pair(shop, tmp_path):
    return Pair(shop, tmp_path.resolve() / "home")


@pytest.fixture
def team(api, shop):
    """A session in that repository, whose members get their own checkouts."""
    return Team(api, cwd=str(shop), checkout="own")
