import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("codex"))


class TestCodex(AdapterConformance):
    adapter = "codex"
    controls = ("steer", "interrupt", "commands", "compact", "configure", "models")
