import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("qwen"))


@pytest.mark.timeout(400)
class TestQwen(AdapterConformance):
    adapter = "qwen"
    controls = ("commands", "compact", "configure", "interrupt", "models")
    timeout = 60
    time_limit = 300
