import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("pi"))


class TestPi(AdapterConformance):
    adapter = "pi"
    controls = ("steer", "interrupt", "models", "commands", "configure", "compact")
