import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("claude"))


class TestClaudeCode(AdapterConformance):
    adapter = "claude-code"
    controls = ("steer", "interrupt", "models", "commands", "configure", "compact")
