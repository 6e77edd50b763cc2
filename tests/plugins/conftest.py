import pytest

from tests.host.conftest import api, home
from tests.plugins.receiver import Receiver

__all__ = ["api", "home"]


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening
