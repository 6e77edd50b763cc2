"""Approvals that wait, with who asks and where."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import meshkit as mk
from meshkit.client import Client
from meshkit.wire import MeshSession
from meshkit_host.cli._diffs import diff_lines
from meshkit_host.cli._output import print_text
from meshkit_host.cli._remote.names import name_of_runtime, name_of_session
from meshkit_host.cli._safety import exact, safe_line


@dataclass(frozen=True)
class Waiting:
    approval: mk.Approval
    runtime: MeshSession
    asker: str
    place: str

    @property
    def title(self) -> str:
        return f"{safe_line(self.asker, 40)}'s {safe_line(self.approval.tool.name, 36)}"

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.approval.id,
            "session": self.place,
            "sessionId": self.runtime.session_id,
            "member": self.asker,
            "projectMemberId": self.runtime.project_member_id,
            "meshSessionId": self.runtime.id,
            "text": self.approval.summary,
            "tool": self.approval.tool,
            "writes": self.approval.writes,
            "insideRoots": self.approval.inside_roots,
            "requestedAt": self.approval.requested_at,
        }


async def waiting_approvals(client: Client, runtimes: Iterable[MeshSession]) -> list[Waiting]:
    """List the approvals that wait in these runtimes, oldest first."""
    found: list[Waiting] = []
    for runtime in runtimes:
        if runtime.pending_approval_count:
            session = await client.sessions.get(runtime.session_id)
            asker = await name_of_runtime(client, session, runtime)
            place = await name_of_session(client, session)
            approvals = await client.runtimes.approvals(runtime)
            found += (Waiting(approval, runtime, asker, place) for approval in approvals)
    return sorted(found, key=lambda waiting: waiting.approval.requested_at)


def print_waiting(waiting: Waiting, show: Callable[..., None] = print_text) -> None:
    show(safe_line(f"{waiting.approval.id} {waiting.title} in {waiting.place}"), style="bold")
    show("\n".join(f"  │ {line}" for line in exact(waiting.approval.summary).split("\n")))
    for style, alike in itertools.groupby(diff_lines(waiting.approval.changes), lambda one: one[1]):
        lines = (exact(line).replace("\n", "\\n") for line, _ in alike)
        show("\n".join(f"  │ {line}" for line in lines), style=style)
