"""`client.audit`: what was done, by whom, and what came of it."""

from __future__ import annotations

from collections.abc import Sequence

from meshkit import wire
from meshkit.client._http import build, segment
from meshkit.client._sessions import session_path
from meshkit.client._subject import Mode, Subject, call


class Audit(Subject[Mode]):
    """`client.audit`: the record of what was done.

    A `scope` is the id of a session or of a project, or "host".
    """

    @call
    async def list(
        self,
        scope: str,
        *,
        member: str | None = None,
        task: str | None = None,
        action: str | None = None,
        outcomes: Sequence[wire.ActionOutcome] = (),
        text: str | None = None,
        steps: bool = False,
        before: int | None = None,
        limit: int = 100,
    ) -> wire.AuditPage:
        """Return the newest actions, each as its latest record. With `steps`, every record.

        A record must match every filter: one of the `outcomes`, and each word of `text`.
        """
        query = {
            "member": member,
            "task": task,
            "action": action,
            "outcome": tuple(outcomes),
            "text": text,
            "steps": steps,
            "before": before,
            "limit": limit,
        }
        return await self._http.request("GET", _path(scope), wire.AuditPage, query=query)

    @call
    async def verify(self, scope: str, *, anchor: str | None = None) -> wire.AuditVerdict:
        """Check that the scope's chain of records is intact.

        `anchor` is the `head` of an earlier verdict, which the chain must still hold.
        """
        path, query = f"{_path(scope)}/verify", {"anchor": anchor}
        return await self._http.request("GET", path, wire.AuditVerdict, query=query)

    @call
    async def evidence(self, scope: str, evidence: str) -> wire.AuditEvidence:
        """Return a piece of evidence that a record refers to."""
        path = f"{_path(scope)}/evidence/{segment(evidence)}"
        return await self._http.request("GET", path, wire.AuditEvidence)

    @call
    async def summary(self, session: str) -> wire.AuditSummary:
        """Return usage by member, and the actions whose effect is unknown."""
        path = session_path(session, "/audit/summary")
        return await self._http.request("GET", path, wire.AuditSummary)

    @call
    async def resolve(
        self, session: str, action: str, *, effect: wire.Effect, evidence: str
    ) -> wire.AuditRecord:
        """Record, with evidence, whether an uncertain action had its effect."""
        body = build(wire.Resolution, effect=effect, evidence=evidence)
        path = session_path(session, f"/audit/actions/{segment(action)}/resolve")
        return await self._http.request("POST", path, wire.AuditRecord, body=body)

    @call
    async def escalate(self, session: str, action: str, *, reason: str) -> wire.AuditRecord:
        """Let work that depends on an uncertain action go on without evidence."""
        body = build(wire.Escalation, reason=reason)
        path = session_path(session, f"/audit/actions/{segment(action)}/escalate")
        return await self._http.request("POST", path, wire.AuditRecord, body=body)


def _path(scope: str) -> str:
    if scope == "host":
        return "/mesh/audit"
    if scope.startswith("prj_"):
        return f"/projects/{segment(scope)}/audit"
    return session_path(scope, "/audit")
