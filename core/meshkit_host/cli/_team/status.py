"""`meshkit status`."""

import shlex
from collections.abc import Sequence

from meshkit import ContextUse
from meshkit.client import Client
from meshkit.wire import (
    AccessRequest,
    Clarification,
    Delivery,
    MemberStatus,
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
from meshkit_host.cli._team.budgets import local_time, print_budgets
from meshkit_host.cli._work.status import print_work


@with_client
async def status(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """Show who is doing what in a session, and what waits for you."""
    session = await find_session(client, place)
    roster = await client.members.roster(project_of(session))
    runtimes = await client.runtimes.list(session=session.id, ended=True)
    uncertain = await _uncertain(client, session)
    found = await client.sessions.status(session.id)
    approvals = await waiting_approvals(client, runtimes)
    requests = await client.access.requests(session=session.id)
    questions = await client.questions.pending(session.id)
    tasks = await client.tasks.list(session.id)
    missions = await client.missions.list(session.id)
    decisions = await client.decisions.list(session.id)
    actions = (await client.audit.summary(session.id)).uncertain
    launches = await client.launches.list(session.id)
    if as_json:
        print_json(
            {
                "session": session,
                "members": found.members,
                "budgets": found.budgets,
                "launches": launches,
                "uncertainDeliveries": uncertain,
                "uncertainActions": actions,
                "approvals": [waiting.as_json() for waiting in approvals],
                "accessRequests": requests,
                "questions": questions,
                "tasks": tasks,
                "missions": missions,
                "decisions": decisions,
                "warnings": found.warnings,
            }
        )
        return
    names = {one.member.id: one.member.display_name for one in roster}
    title = f"{await name_of_session(client, session)} ({session.id}, {summary(session)['state']})"
    print_text(safe_line(title), style="bold")
    _print_members(found.members)
    if found.budgets:
        _heading("Budgets (meshkit project|session|member edit ... --max-tokens N --max-cost USD)")
        print_budgets(found.budgets)
    print_launches(launches)
    _print_uncertain(uncertain, names)
    print_uncertain_actions(actions)
    _print_approvals(approvals, requests)
    _print_questions(questions, names)
    print_work(tasks, missions, decisions, names)
    for warning in found.warnings:
        print_text(f"\n{safe_line(warning)}", style="yellow")


async def _uncertain(client: Client, session: Session) -> list[Delivery]:
    found: list[Delivery] = []
    before = None
    while True:
        page = await client.deliveries.list(
            session.id, state="uncertain", before=before, limit=1000
        )
        found += page.deliveries
        if (before := page.next_cursor) is None:
            return found


def _heading(text: str) -> None:
    print_text(f"\n{text}", style="bold")


def _print_members(members: Sequence[MemberStatus]) -> None:
    if not members:
        _heading("No members. Add one: meshkit member add PROJECT/SESSION AGENT")
        return
    _heading("Members")
    print_rows(map(_as_row, members))
    _heading("Folders")
    print_rows(
        {
            "name": member.name,
            "checkout": member.checkout + ", read-only" * member.read_only,
            "branch": member.branch,
            "folder": member.folder,
        }
        for member in members
    )
    for member in members:
        if trouble := _trouble(member):
            print_text(safe_line(f"{member.name}: {trouble}", 400), style="yellow")


def _as_row(member: MemberStatus) -> dict[str, object]:
    about = "about " if member.usage.cost_estimated else ""
    cost = f" ({about}${member.usage.cost_usd:.2f})" if member.usage.cost_usd else ""
    return {
        "name": member.name,
        "agent": member.agent,
        "role": member.role,
        "health": member.health,
        "context": _fullness(member.context),
        "tokens": f"{member.usage.total:,}{cost}",
        "pending": member.pending,
        "uncertain": member.uncertain,
    }


def _fullness(context: ContextUse | None) -> str:
    if context is None or context.used is None:
        return ""
    return f"{context.used / context.size:.0%}" if context.size else f"{context.used:,}"


def _trouble(member: MemberStatus) -> str | None:
    """Return what keeps a member from working, with the time to retry or the remedy."""
    failure = member.failure
    until = f" until {local_time(member.retry_at)}" if member.retry_at else ""
    cause = member.problem or (failure.message if failure else "its provider is trying again")
    if member.health == "signed out":
        return f"signed out; run `meshkit login {shlex.quote(member.agent)}`: {cause}"
    if member.health in ("rate-limited", "over budget"):
        return f"{member.health}{until}: {cause}"
    if failure and not member.problem:
        return f"its last turn failed, {failure.code}: {failure.message}"
    return member.problem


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
