"""The part of a provider's process that gives it the account of another's conversation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from meshkit._base.errors import MeshkitError, Unsupported
from meshkit._runner.budgeted import Budgeted
from meshkit._runner.recorder import Action
from meshkit._schema.effects import Spawn
from meshkit._schema.handover import NOTICE_ID, split_account
from meshkit._schema.parts import Notice

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class HandingOver(Budgeted):
    """A `Lifetime` whose first prompt carries `launch.handover_account`, if there is one."""

    _owed_account: str | None = None

    def _assemble(self, launch: Launch) -> None:
        super()._assemble(launch)
        # A process that resumes the runtime's conversation finds the account in it.
        self._owed_account = None if launch.resume else launch.handover_account

    def _act(self, actions: list[Action]) -> None:
        if self._owed_account and any(isinstance(a, Spawn) and a.terminal for a in actions):
            self._begin_stop(
                Unsupported(
                    f"{self.adapter.name} doesn't support handover: "
                    "the old conversation would be typed into a terminal"
                )
            )
        super()._act(actions)

    @contextmanager
    def _giving_account(self) -> Iterator[str]:
        """Give the text to add to a prompt. It is still owed if the provider refuses that."""
        account, self._owed_account = self._owed_account or "", None
        if notice := split_account(account)[1]:
            self._machine.tell_turn([Notice(notice, NOTICE_ID)])
        try:
            yield account
        except MeshkitError:
            self._owed_account = account
            raise
