import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("copilot"))


@pytest.mark.timeout(400)
class TestCopilot(AdapterConformance):
    adapter = "copilot"
    controls = ("commands", "compact", "interrupt")
    timeout = 60
    time_limit = 300
