"""Test adapters and applications against real provider programs, with no account or network."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meshkit.testing._conformance import (
        SCRIPTED_PROMPTS,
        ConformanceReport,
        RuleResult,
        check_adapter,
    )
    from meshkit.testing._model import ModelRequest, ScriptedModel, scripted_model
    from meshkit.testing._network import leave_network
    from meshkit.testing._recording.files import replay
    from meshkit.testing._suite import AdapterConformance

__all__ = [
    "SCRIPTED_PROMPTS",
    "AdapterConformance",
    "ConformanceReport",
    "ModelRequest",
    "RuleResult",
    "ScriptedModel",
    "check_adapter",
    "leave_network",
    "replay",
    "scripted_model",
]

# pytest imports this package in every project that has meshkit installed, and some names
# need pytest, so each is loaded on first use.
_MODULES = {
    "SCRIPTED_PROMPTS": "_conformance",
    "AdapterConformance": "_suite",
    "ConformanceReport": "_conformance",
    "RuleResult": "_conformance",
    "check_adapter": "_conformance",
    "ModelRequest": "_model",
    "ScriptedModel": "_model",
    "leave_network": "_network",
    "replay": "_recording.files",
    "scripted_model": "_model",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
