import pytest

from meshkit.testing import AdapterConformance
from tests.support import provider_path


@pytest.fixture(autouse=True)
def _real_program(monkeypatch):
    monkeypatch.setenv("PATH", provider_path("cline"))


@pytest.mark.timeout(400)
class TestCline(AdapterConformance):
    adapter = "cline"
    controls = ("interrupt",)
    timeout = 60
    time_limit = 300
