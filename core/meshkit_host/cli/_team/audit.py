"""`meshkit audit`."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, get_args

import typer

import meshkit as mk
from meshkit.client import AccessDenied, Client, NotFound
from meshkit.wire import (
    ActionOutcome,
    Actor,
    AuditRecord,
    AuditSummary,
    Effect,
    UncertainAction,
    id_pattern,
)
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_project, find_session, match_member
from meshkit_host.cli._remote.printing import print_fields, print_indented, print_result, print_rows
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._work.finding import find_scope, task_ids

_OUTCOMES = get_args(ActionOutcome)
_Place = Annotated[
    str | None,
    typer.Argument(
        metavar="[PROJECT[/SESSION]]", help="With no session, the project's. With none, the host's."
    ),
]


def _option(metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=text)  # type: ignore[no-any-return]


@with_client
async def audit(
    client: Client,
    place: _Place = None,
    verify: Annotated[bool, typer.Option("--verify", help="Check that it is whole.")] = False,
    anchor: Annotated[str | None, _option("HEAD", "With --verify, an earlier head.")] = None,
    show: Annotated[str | None, _option("ID", "Show an action, with its evidence.")] = None,
    resolve: Annotated[str | None, _option("ID", "Say what an uncertain action did.")] = None,
    effect: Annotated[Effect | None, typer.Option(help="With --resolve.")] = None,
    evidence: Annotated[str | None, _option("TEXT", "With --resolve, how you know.")] = None,
    escalate: Annotated[str | None, _option("ID", "Go on despite an uncertain action.")] = None,
    reason: Annotated[str | None, _option("TEXT", "With --escalate, why.")] = None,
    member: Annotated[str | None, _option("NAME", "Only by or about this member.")] = None,
    task: Annotated[str | None, _option("TASK", "Only under this task: its id or text.")] = None,
    outcome: Annotated[
        list[str] | None, _option("OUTCOME", "Only those that ended so. Repeatable.")
    ] = None,
    search: Annotated[str | None, _option("WORDS", "Only those with all these words.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many actions.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """Show what was done, what each member has spent, and what is uncertain."""
    if sum(map(bool, (verify, show, resolve, escalate))) > 1:
        raise UsageError("give only one of --verify, --show, --resolve and --escalate")
    if anchor and not verify:
        raise UsageError("--anchor goes with --verify")
    if len({bool(resolve), bool(effect), bool(evidence)}) > 1:
        raise UsageError("--resolve, --effect and --evidence go together")
    if bool(escalate) != bool(reason):
        raise UsageError("--escalate and --reason go together")
    if (member or task or outcome or search) and (verify or show or resolve or escalate):
        raise UsageError("--member, --task, --outcome and --search filter the list alone")
    if unknown := {*(outcome or ())} - {*_OUTCOMES}:
        raise UsageError(
            f"there is no outcome {min(unknown)!r}; choose from {', '.join(_OUTCOMES)}"
        )
    scope = await _scope(client, place)
    if (resolve or escalate) and not scope.startswith("ses_"):
        raise UsageError("an uncertain action is in a session; give PROJECT/SESSION")
    if verify:
        await _verify(client, scope, anchor, as_json)
    elif show:
        await _show(client, scope, show, as_json)
    elif resolve and effect and evidence:
        record = await client.audit.resolve(scope, resolve, effect=effect, evidence=evidence)
        print_result(record, f"Resolved {resolve} as {effect}", as_json=as_json)
    elif escalate and reason:
        record = await client.audit.escalate(scope, escalate, reason=reason)
        print_result(record, f"Escalated {escalate}; it no longer blocks work", as_json=as_json)
    else:
        filters = {
            "member": member and await _member_id(client, scope, member),
            "task": task and await _task_id(client, scope, task),
            "outcomes": outcome,
            "text": search,
        }
        await _list(client, scope, {k: v for k, v in filters.items() if v}, limit, as_json)


def print_uncertain_actions(actions: Sequence[UncertainAction]) -> None:
    if actions:
        how = "meshkit audit PROJECT/SESSION --resolve ID | --escalate ID"
        print_text(f"\nUncertain actions ({how})", style="bold")
        print_rows(
            {
                "id": action.id,
                "member": _actor(action.record.actor),
                "action": _what(action.record),
                "state": f"{action.record.outcome}{', blocks work' * action.blocking}",
                "reason": safe_line(action.record.reason or "", 200),
            }
            for action in actions
        )


async def _scope(client: Client, place: str | None) -> str:
    if place is None:
        return "host"
    if re.fullmatch(id_pattern("(ses|prj)"), place):
        return place  # It may have been deleted, which its audit outlives.
    return (await (find_session if "/" in place else find_project)(client, place)).id


async def _verify(client: Client, scope: str, anchor: str | None, as_json: bool) -> None:
    verdict = await client.audit.verify(scope, anchor=anchor)
    if as_json:
        print_json(verdict)
    elif verdict.intact:
        print_text(f"Intact: {verdict.records:,} records. Head: {verdict.head}")
    else:
        for problem in verdict.problems:
            print_text(safe_line(problem))
    if not verdict.intact:
        raise CommandError("the audit isn't intact; compare the host's records with a backup")


async def _member_id(client: Client, scope: str, name: str) -> str:
    if name == "operator" or re.fullmatch(id_pattern("(pmem|tok)"), name):
        return name
    if scope == "host":
        raise UsageError("a member is in a project; give PROJECT[/SESSION]")
    _, project_id = await find_scope(client, scope)
    roster = await client.members.roster(project_id) if project_id else []
    if (found := match_member(name.removeprefix("@"), roster)) is None:
        raise CommandError(f"this project has no member {name!r}; see `meshkit member list`")
    return found.member.id


async def _task_id(client: Client, scope: str, name: str) -> str:
    if not scope.startswith("ses_"):
        raise UsageError("a task is in a session; give PROJECT/SESSION")
    return (await task_ids(client, scope, [name]))[0]


async def _list(
    client: Client, scope: str, filters: dict[str, Any], limit: int, as_json: bool
) -> None:
    page = await client.audit.list(scope, limit=min(limit, 1000), **filters)
    records, damaged = page.records, page.damaged or []
    while page.next_before and (wanted := min(limit - len(records), 1000)):
        page = await client.audit.list(scope, before=page.next_before, limit=wanted, **filters)
        records, damaged = page.records + records, (page.damaged or []) + damaged
    for seq in damaged:
        note(f"Record {seq} is damaged, and left out. --verify says more.")
    summary = None if filters else await _summary(client, scope)
    if as_json:
        print_json({"records": records, **(summary.model_dump() if summary else {})})
        return
    if page.next_before:
        note(f"These are the latest {len(records):,} actions. --limit shows more.")
    if records:
        print_rows(map(_row, records))
    else:
        note("No action matches." if filters else "Nothing has been recorded here.")
    if summary:
        print_text("\nUsage", style="bold")
        rows = [_usage(one.display_name, one.usage, one.gating) for one in summary.members]
        print_rows([*rows, _usage("(session)", summary.usage, None)])
        print_uncertain_actions(summary.uncertain)


async def _summary(client: Client, scope: str) -> AuditSummary | None:
    try:
        return await client.audit.summary(scope) if scope.startswith("ses_") else None
    except NotFound:
        return None  # The session has been deleted.


async def _show(client: Client, scope: str, action: str, as_json: bool) -> None:
    if not (steps := (await client.audit.list(scope, action=action, steps=True)).records):
        raise CommandError(f"this audit has no action {action!r}; run it without --show")
    last, evidence = steps[-1], []
    for cited in last.evidence:
        try:
            evidence.append(await client.audit.evidence(scope, cited.id))
        except (AccessDenied, NotFound) as refusal:
            note(f"The evidence {cited.id} can't be shown: {refusal}")
    if as_json:
        print_json({"steps": steps, "evidence": evidence})
        return
    print_fields(_row(last) | _facts(last) | {"steps": ", ".join(one.outcome for one in steps)})
    for piece in evidence:
        print_text(f"\nEvidence {piece.id}", style="bold")
        print_indented(json.dumps(piece.content, indent=2, ensure_ascii=False))


def _row(record: AuditRecord) -> dict[str, object]:
    return {
        "id": record.action_id,
        "at": record.at[:19].replace("T", " "),
        "actor": _actor(record.actor),
        "action": _what(record),
        "outcome": record.outcome,
    }


def _facts(record: AuditRecord) -> dict[str, object]:
    facts: dict[str, object] = {
        "reason": record.reason,
        "effect": record.effect,
        "settled by": record.settled_by and _actor(record.settled_by),
        "authorization": record.authorization,
        "task": record.task_id,
        "runtime": record.mesh_session_id,
        "gating": record.gating,
        "started": record.started_at,
        "ended": record.ended_at,
        "exit code": None if record.exit_code is None else str(record.exit_code),
        "details": record.details and json.dumps(record.details, ensure_ascii=False),
    }
    if limits := record.limits:
        hosts = limits.network if isinstance(limits.network, list) else [limits.network]
        facts["files"] = f"{limits.files}: {', '.join(limits.writable)}"
        facts["network"] = ", ".join(hosts) or "none"
    return facts


def _actor(actor: Actor) -> str:
    if actor.name is None:
        return actor.id
    return f"@{actor.name}" if actor.kind == "member" else f"{actor.name} ({actor.id})"


def _what(record: AuditRecord) -> str:
    what = f"{record.tool or record.operation} {record.target or ''}".strip()
    return safe_line(what.replace("\n", " ↵ "), 120)  # Joined, two commands would read as one.


def _usage(name: str, usage: mk.Usage, gating: str | None) -> dict[str, object]:
    return {
        "member": name,
        "calls": gating,
        "input": f"{usage.input:,}",
        "output": f"{usage.output:,}",
        "tokens": f"{usage.total:,}",
        "cost": None if usage.cost_usd is None else f"${usage.cost_usd:.2f}",
    }
