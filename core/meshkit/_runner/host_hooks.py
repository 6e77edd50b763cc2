"""Calling the host's code, whose errors fail the process and never pass unseen."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from meshkit._base.errors import MeshkitError
from meshkit._runner.approvals import BeforeAllow
from meshkit._runner.failures import host_failure
from meshkit._runner.listener import Listener
from meshkit._schema.approvals import Answer, Approval

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class HostHooks:
    """A process's listener and its `before_allow`. What either raises goes to `on_failure`."""

    def __init__(
        self,
        listener: Listener,
        before_allow: BeforeAllow | None,
        on_failure: Callable[[MeshkitError], None],
    ) -> None:
        self.listener = listener
        self.failed = False
        self._before_allow = before_allow
        self._on_failure = on_failure

    def call(self, hook: Callable[[*Arguments], T], *arguments: *Arguments) -> T | None:
        """Call a hook. Once one has failed the host would have a gap, so it hears no more."""
        try:
            return None if self.failed else hook(*arguments)
        except Exception as exc:
            self._fail(exc)
            return None

    def confirm(self, approval: Approval, yes: Answer) -> Answer:
        """Return the answer to give in place of a yes: the same, unless `before_allow` objects."""
        refusal = self._before_allow and self.call(self._before_allow, approval)
        if self.failed:
            return Answer("cancel", "the host has failed, so nothing may run")
        return yes if refusal is None else Answer("deny", refusal)

    def ended(self) -> None:
        """Tell the listener of the end, even if it has failed."""
        try:
            self.listener.ended()
        except Exception as exc:
            self._fail(exc)

    def _fail(self, exc: Exception) -> None:
        self.failed = True
        self._on_failure(host_failure(exc))
