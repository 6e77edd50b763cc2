"""Limits on what a project, a session or a member may spend."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from meshkit.wire._base import Model

BudgetScope = Literal["project", "session", "member"]
BudgetPeriod = Literal["all", "day"]
"""A day runs from midnight to midnight, UTC."""
BudgetState = Literal["ok", "warning", "spent"]
"""`warning` is from 80% of either limit on."""


class BudgetChange(Model):
    """A limit that is left out stays as it is, and null removes one."""

    model_config = ConfigDict(extra="forbid")

    per: BudgetPeriod = "all"
    max_tokens: Annotated[int, Field(ge=0, le=10**15, strict=True)] | None = None
    max_cost_usd: Annotated[float, Field(ge=0, le=10**9, strict=True)] | None = None

    @model_validator(mode="after")
    def _names_a_limit(self) -> Self:
        if not self.model_fields_set - {"per"}:
            raise ValueError("give maxTokens or maxCostUsd; null removes a limit")
        return self


class BudgetStatus(Model):
    """A budget, with what has been spent of it."""

    id: str
    scope: BudgetScope
    subject_id: str
    """The project, session or member whose budget it is."""
    name: str
    """That of its subject."""
    project_id: str | None
    per: BudgetPeriod
    max_tokens: int | None
    max_cost_usd: float | None
    tokens: int
    cost_usd: float
    tokens_left: int | None
    cost_left_usd: float | None
    state: BudgetState
    unpriced: list[str]
    """The members and agents that its cost limit stops, since their model has no known price."""
    resets_at: str | None
    """When a day's budget starts again."""
    updated_at: str
    """When its limits last changed. In quotes, it is the version for `If-Match`."""


class BudgetList(Model):
    budgets: list[BudgetStatus]
