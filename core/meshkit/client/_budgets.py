"""`client.budgets`: limits on what projects, sessions and members spend."""

from collections.abc import Sequence
from typing import Literal, TypedDict, Unpack

from pydantic import ValidationError

from meshkit import wire
from meshkit._base.errors import InvalidOption
from meshkit.client._errors import describe
from meshkit.client._http import segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class BudgetLimits(TypedDict, total=False):
    """A limit that is left out stays as it is, and None removes one."""

    max_tokens: int | None
    max_cost_usd: float | None
    per: Literal["all", "day"]


class Budgets(Subject[Mode]):
    """`client.budgets`: limits on spending. Setting one returns all its subject's budgets."""

    @call
    async def list(self) -> Sequence[wire.BudgetStatus]:
        """Return the budgets that hold where the caller reaches, with what is left of each."""
        return (await self._http.request("GET", "/budgets", wire.BudgetList)).budgets

    @call
    async def set_for_project(
        self, project: str, **limits: Unpack[BudgetLimits]
    ) -> Sequence[wire.BudgetStatus]:
        """Limit what all of a project's sessions spend together."""
        return await self._set(f"/projects/{segment(project)}", limits)

    @call
    async def set_for_session(
        self, session: str, **limits: Unpack[BudgetLimits]
    ) -> Sequence[wire.BudgetStatus]:
        """Limit what all of a session's runtimes spend together."""
        return await self._set(session_path(session), limits)

    @call
    async def set_for_member(
        self, project: str, member: str, **limits: Unpack[BudgetLimits]
    ) -> Sequence[wire.BudgetStatus]:
        """Limit what a member spends, in all its sessions together."""
        return await self._set(f"/projects/{segment(project)}/members/{segment(member)}", limits)

    async def _set(self, subject: str, limits: BudgetLimits) -> Sequence[wire.BudgetStatus]:
        try:
            change = wire.BudgetChange.model_validate(limits)
        except ValidationError as exc:
            raise InvalidOption(describe(exc)) from None
        reply = await self._http.request(
            "PATCH", f"{subject}/budget", wire.BudgetList, body=change, repeatable=True
        )
        return reply.budgets
