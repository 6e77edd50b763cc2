import pytest

from tests.adapters.real import Real


@pytest.fixture
def claude(tmp_path, scripted_model):
    return Real("claude-code", tmp_path, scripted_model)
