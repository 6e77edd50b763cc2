import pytest

from tests.adapters.real import Real


@pytest.fixture
def codex(tmp_path, scripted_model):
    return Real("codex", tmp_path, scripted_model)
