"""Limits on what an agent may spend."""

import math

import msgspec

from meshkit._base.errors import InvalidOption
from meshkit._schema.shape import Shape


class Budget(Shape, frozen=True, forbid_unknown_fields=True):
    """Bounds all of an agent's turns together. None is no bound.

    A turn that passes a bound is interrupted and fails as `over-budget`. Later prompts are refused.
    """

    tokens: int | None = None
    """Input and output together, subagents' included."""
    cost_usd: float | None = None
    tool_calls: int | None = None
    """Calls that the agent makes, allowed or not."""
    seconds: float | None = None
    """The time for which turns run, waiting for an approval included."""

    def __post_init__(self) -> None:
        for name, bound in msgspec.structs.asdict(self).items():
            whole = name in ("tokens", "tool_calls")
            fits = type(bound) in ((int,) if whole else (int, float)) and 0 <= bound < math.inf
            if bound is not None and not fits:
                kind = "whole number" if whole else "number"
                raise InvalidOption(f"a budget's {name} must be a {kind}, and not negative")
