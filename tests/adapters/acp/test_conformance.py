import sys
from pathlib import Path
from types import MappingProxyType

from meshkit.testing import AdapterConformance


class TestAnAgentMadeWithTheOfficialSdk(AdapterConformance):
    adapter = "acp"
    command = (sys.executable, "-P", Path(__file__).with_name("sdk_agent.py"))
    controls = ("commands", "compact", "configure", "interrupt", "models")
    prompts = MappingProxyType(
        {"reply": "hello", "hang": "wait", "error": "fail", "run": "run {command}"}
    )
