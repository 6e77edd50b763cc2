import sys
from pathlib import Path
from types import MappingProxyType

import pytest

from meshkit.testing import SCRIPTED_PROMPTS, AdapterConformance

FOLDER = Path(__file__).parent


@pytest.mark.timeout(400)
class TestAnAgentMadeWithTheOfficialSdk(AdapterConformance):
    adapter = "acp"
    command = (sys.executable, FOLDER / "sdk_agent.py")
    controls = ("commands", "compact", "configure", "interrupt", "models")
    prompts = SCRIPTED_PROMPTS
    env = MappingProxyType({"MODEL_URL": "{model_url}/v1", "PYTHONPATH": str(FOLDER)})
    timeout = 60
    time_limit = 300
