"""The routes that read and verify the audit, and settle uncertain actions."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Query

from meshkit.wire import (
    NO_NUL,
    ActionOutcome,
    AuditEvidence,
    AuditPage,
    AuditRecord,
    AuditSummary,
    AuditVerdict,
    Escalation,
    Resolution,
)
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._rules.access.deciding import require_conversation
from meshkit_host._rules.audit import reading, verifying
from meshkit_host._rules.audit.log import HOST_SCOPE
from meshkit_host._rules.audit.searching import Search, search
from meshkit_host._rules.runtimes import audit_summary, settling
from meshkit_host._rules.teams.projects import get_project
from meshkit_host._rules.teams.sessions import get_session

routes = router("/v1", "audit")
_SESSION = "/sessions/{session_id}/audit"
_READ = [needs(Permission.READ_AUDIT)]
_Reconciler = Annotated[Caller, needs(Permission.RECONCILE)]
_Id = Annotated[str | None, Query(pattern=NO_NUL, max_length=200)]


async def _session(host: ThisHost, session_id: str) -> str:
    with host.database.read() as tx:
        if not reading.has_chain(tx, session_id, "ses"):
            get_session(tx, session_id)
    return session_id


async def _project(host: ThisHost, project_id: str) -> str:
    with host.database.read() as tx:
        if not reading.has_chain(tx, project_id, "prj"):
            get_project(tx, project_id)
    return project_id


async def _whole_host() -> str:
    return HOST_SCOPE


def _add_chain(path: str, owner: str, find: Callable[..., Awaitable[str]]) -> None:
    @routes.get(path, dependencies=_READ, name=f"list_{owner}_audit")
    async def list_records(
        *,
        host: ThisHost,
        scope: Annotated[str, Depends(find)],
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
        member: _Id = None,
        task: _Id = None,
        action: _Id = None,
        outcome: Annotated[list[ActionOutcome] | None, Query(max_length=20)] = None,
        text: Annotated[str, Query(pattern=NO_NUL, max_length=300)] = "",
        steps: bool = False,
    ) -> AuditPage:
        """List the newest actions, each as its latest record. With `steps`, list every record.

        A record must match every filter: one `outcome` of those given, and each word of `text`.
        """
        wanted = Search(
            member_id=member,
            task_id=task,
            action_id=action,
            outcomes=outcome or (),
            text=text,
            steps=steps,
        )
        return await search(host.database, scope, wanted, limit=limit, before=before)

    @routes.get(f"{path}/verify", dependencies=_READ, name=f"verify_{owner}_audit")
    async def verify(
        host: ThisHost,
        scope: Annotated[str, Depends(find)],
        anchor: Annotated[str | None, Query(pattern=r"^[0-9]{1,18}:[0-9a-f]{64}$")] = None,
    ) -> AuditVerdict:
        """Check the audit's chain of hashes.

        `anchor` is the `head` of an earlier verdict, which the chain must still hold.
        """
        return await verifying.verify(host.database, scope, anchor)

    @routes.get(f"{path}/evidence/{{evidence_id}}", name=f"get_{owner}_evidence")
    async def get_evidence(
        host: ThisHost,
        caller: Annotated[Caller, needs(Permission.READ_AUDIT)],
        scope: Annotated[str, Depends(find)],
        evidence_id: str,
    ) -> AuditEvidence:
        """Return a record's evidence, to one who may read the conversation that it comes from."""
        with host.database.read() as tx:
            evidence = reading.get_evidence(tx, scope, evidence_id)
            require_conversation(tx, caller, scope, evidence.member_id)
        return reading.as_evidence(evidence)


_add_chain(_SESSION, "session", _session)
_add_chain("/projects/{project_id}/audit", "project", _project)
_add_chain("/mesh/audit", "host", _whole_host)


@routes.get(f"{_SESSION}/summary", dependencies=_READ)
async def get_audit_summary(host: ThisHost, session_id: str) -> AuditSummary:
    """Return usage by member, how each is gated, and the actions whose effect is unknown."""
    with host.database.read() as tx:
        return audit_summary.summarize(tx, session_id)


@routes.post(f"{_SESSION}/actions/{{action_id}}/resolve")
async def resolve_action(
    caller: _Reconciler, host: ThisHost, session_id: str, action_id: str, body: Resolution
) -> AuditRecord:
    """Say what an uncertain action did, and how you know. Dependent work may then go on."""
    with host.database.write() as tx:
        return settling.resolve(tx, caller, session_id, action_id, body)


@routes.post(f"{_SESSION}/actions/{{action_id}}/escalate")
async def escalate_action(
    caller: _Reconciler, host: ThisHost, session_id: str, action_id: str, body: Escalation
) -> AuditRecord:
    """Let dependent work go on without evidence. The action stays listed until it is resolved."""
    with host.database.write() as tx:
        return settling.escalate(tx, caller, session_id, action_id, body)
