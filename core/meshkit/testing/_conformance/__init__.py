"""The conformance suite. `scenario` runs the program and gathers evidence; `rules` judge it."""

from meshkit.testing._conformance.report import ConformanceReport, RuleResult
from meshkit.testing._conformance.runner import check_adapter
from meshkit.testing._conformance.setting import SCRIPTED_PROMPTS

__all__ = ["SCRIPTED_PROMPTS", "ConformanceReport", "RuleResult", "check_adapter"]
