"""`meshkit status`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import meshkit as mk
from meshkit.client import Client
from meshkit.wire import (
    NO_USAGE,
    AccessRequest,
    Clarification,
    Delivery,
    DeliveryState,
    MeshSession,
    Registration,
    Session,
)
from meshkit_host.cli._access.requests import print_request
from meshkit_host.cli._launching.notices import print_launches
from meshkit_host.cli._output import JsonOption, print_json, print_text
from meshkit_host.cli._remote.arguments import SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_session, name_of_session, project_of
from meshkit_host.cli._remote.printing import print_rows, summary
from meshkit_host.cli._remote.waiting import Waiting, print_waiting, waiting_approvals
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._team.audit import print_uncertain_actions
from meshkit_host.cli._work.status import print_work

_ADVISORY = (
    "Roots are advisory for {}, so members can read the operator's token and write wherever you "
    "can. Unless the agent's sandbox is off, `meshkit providers` on the host gives the remedy."
)


@dataclass(frozen=True)
class _Member:
    registration: Registration
    runtime: MeshSession | None
    usage: mk.Usage
    pending: int
    uncertain: int

    @property
    def name(self) -> str:
        return self.registration.member.display_name

    @property
    def health(self) -> str:
        if self.registration.member.lifecycle == "disabled":
            return "disabled"
        if self.runtime is None:
            return "not started"
        if ending := self.runtime.lifecycle.termination:
            return ending.kind
        if self.runtime.pending_approval_count:
            return "needs approval"
        return {"running": "working"}.get(state := self.runtime.activity.state, state)

    @property
    def problem(self) -> str | None:
        ending = self.runtime.lifecycle.termination if self.runtime else None
        return ending.error.message if ending and ending.error else None

    @property
    def failure(self) -> mk.Diagnostic | None:
        return self.runtime.failure if self.runtime else None

    def as_json(self) -> dict[str, object]:
        return self._identity() | {
            "id": self.registration.member.id,
            "problem": self.problem,
            **({"failure": self.failure} if self.failure else {}),
            "usage": self.usage,
            "pending": self.pending,
            "uncertain": self.uncertain,
            "runtime": self.runtime,
        }

    def as_row(self) -> dict[str, object]:
        about = "about " if self.usage.cost_estimated else ""
        cost = f" ({about}${self.usage.cost_usd:.2f})" if self.usage.cost_usd else ""
        counts = {"pending": self.pending, "uncertain": self.uncertain}
        return self._identity() | {"tokens": f"{self.usage.total:,}{cost}"} | counts

    def _identity(self) -> dict[str, object]:
        agent, role = self.registration.agent_name, self.registration.role
        return {"name": self.name, "agent": agent, "role": role, "health": self.health}


@with_client
async def status(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """Show who is doing what in a session, and what waits for you."""
    session = await find_session(client, place)
    roster = await client.members.roster(project_of(session))
    runtimes = await client.runtimes.list(session=session.id, ended=True)
    pending = await _deliveries(client, session, "queued", "delivered")
    uncertain = await _deliveries(client, session, "uncertain")
    members = await _members(client, session, roster, runtimes, pending, uncertain)
    approvals = await waiting_approvals(client, runtimes)
    requests = await client.access.requests(session=session.id)
    questions = await client.questions.pending(session.id)
    tasks = await client.tasks.list(session.id)
    missions = await client.missions.list(session.id)
    decisions = await client.decisions.list(session.id)
    actions = (await client.audit.summary(session.id)).uncertain
    launches = await client.launches.list(session.id)
    advisory = [one.name for one in members if one.runtime and one.runtime.sandbox == "advisory"]
    warnings = [_ADVISORY.format(", ".join(advisory))] if advisory else []
    if as_json:
        print_json(
            {
                "session": session,
                "members": [member.as_json() for member in members],
                "launches": launches,
                "uncertainDeliveries": uncertain,
                "uncertainActions": actions,
                "approvals": [waiting.as_json() for waiting in approvals],
                "accessRequests": requests,
                "questions": questions,
                "tasks": tasks,
                "missions": missions,
                "decisions": decisions,
                "warnings": warnings,
            }
        )
        return
    names = {one.member.id: one.member.display_name for one in roster}
    title = f"{await name_of_session(client, session)} ({session.id}, {summary(session)['state']})"
    print_text(safe_line(title), style="bold")
    _print_members(members)
    print_launches(launches)
    _print_uncertain(uncertain, names)
    print_uncertain_actions(actions)
    _print_approvals(approvals, requests)
    _print_questions(questions, names)
    print_work(tasks, missions, decisions, names)
    for warning in warnings:
        print_text(f"\n{safe_line(warning)}", style="yellow")


async def _deliveries(client: Client, session: Session, *states: DeliveryState) -> list[Delivery]:
    found: dict[str, Delivery] = {}
    for state in states:
        before = None
        while True:
            page = await client.deliveries.list(session.id, state=state, before=before, limit=1000)
            found |= {delivery.id: delivery for delivery in page.deliveries}
            if (before := page.next_cursor) is None:
                break
    return list(found.values())


async def _members(
    client: Client,
    session: Session,
    roster: Sequence[Registration],
    runtimes: Sequence[MeshSession],
    pending: Sequence[Delivery],
    uncertain: Sequence[Delivery],
) -> list[_Member]:
    by_id: dict[str | None, MeshSession] = {runtime.id: runtime for runtime in runtimes}
    spent: dict[str | None, mk.Usage] = {}
    for record in (await client.runtimes.usage()).session_usage:
        if runtime := by_id.get(record.mesh_session_id):
            spender = runtime.project_member_id
            spent[spender] = spent.get(spender, NO_USAGE) + record.usage
    waiting = Counter(delivery.member_instance_id for delivery in pending)
    unsure = Counter(delivery.member_instance_id for delivery in uncertain)
    bindings = {one.member.id: one.binding for one in await client.members.list(session.id)}
    return [
        _Member(
            registration=one,
            runtime=by_id.get(binding.current_native_runtime_session_id),
            usage=spent.get(one.member.id, NO_USAGE),
            pending=waiting[one.member.id],
            uncertain=unsure[one.member.id],
        )
        for one in roster
        if (binding := bindings.get(one.member.id))
    ]


def _heading(text: str) -> None:
    print_text(f"\n{text}", style="bold")


def _print_members(members: Sequence[_Member]) -> None:
    if not members:
        _heading("No members. Add one: meshkit member add PROJECT/SESSION AGENT")
        return
    _heading("Members")
    print_rows(member.as_row() for member in members)
    for member in members:
        if member.problem:
            print_text(safe_line(f"{member.name}: {member.problem}", 400), style="yellow")
        elif failure := member.failure:
            until = (
                f" until {failure.retry_at.astimezone():%Y-%m-%d %H:%M}" if failure.retry_at else ""
            )
            line = f"{member.name}: its last turn failed, {failure.code}{until}: {failure.message}"
            print_text(safe_line(line, 400), style="yellow")


def _print_uncertain(uncertain: Sequence[Delivery], names: dict[str, str]) -> None:
    if uncertain:
        _heading("Uncertain (meshkit session resolve PROJECT/SESSION ID done|retry|drop)")
        print_rows(
            {
                "id": delivery.id,
                "member": names.get(delivery.member_instance_id),
                "message": delivery.trigger_message_id,
                "cause": delivery.error_summary,
            }
            for delivery in uncertain
        )


def _print_approvals(approvals: Sequence[Waiting], requests: Sequence[AccessRequest]) -> None:
    if approvals or requests:
        _heading("Approvals (meshkit approve ID [--deny])")
    for waiting in approvals:
        print_waiting(waiting)
    for request in requests:
        print_request(request)


def _print_questions(questions: Sequence[Clarification], names: dict[str, str]) -> None:
    if questions:
        _heading("Questions (meshkit say PROJECT/SESSION TEXT --reply-to ID)")
        print_rows(
            {
                "id": asked.message_id,
                "member": names.get(asked.project_member_id),
                "question": safe_line(" ".join(one.question for one in asked.questions), 200),
            }
            for asked in questions
        )
