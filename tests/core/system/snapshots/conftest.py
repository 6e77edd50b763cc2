import pytest

from tests.core.system.snapshots.folders import Workshop


@pytest.fixture
def work(tmp_path):
    return Workshop(tmp_path)
