"""How tasks and missions are shown."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from meshkit import wire
from meshkit_host.cli._output import print_text
from meshkit_host.cli._remote.printing import print_fields, print_indented
from meshkit_host.cli._safety import safe_line

Names = Mapping[str, str]


def task_row(task: wire.Task, names: Names) -> dict[str, object]:
    return {
        "id": task.id,
        "status": standing(task),
        "assignee": assignee(task, names),
        "title": safe_line(task.text, 200),
    }


def standing(task: wire.Task) -> str:
    if not task.blockers:
        return task.status
    return f"{task.status}, {'paused' if task.blockers[0].kind == 'paused' else 'blocked'}"


def assignee(task: wire.Task, names: Names) -> str | None:
    if task.assignee_id is None:
        return None
    name = names.get(task.assignee_id, task.assignee_id)
    if task.assignment is None:
        return f"{name} (proposed)"
    return f"{name} (set aside)" if task.assignment.set_aside else name


def mission_row(mission: wire.Mission, names: Names) -> dict[str, object]:
    return {
        "id": mission.id,
        "level": "session" if mission.session_id else "project",
        "status": mission.status + ", change proposed" * bool(mission.proposal),
        "owner": names.get(mission.owner_id, mission.owner_id),
        "title": safe_line(mission.title, 200),
    }


def print_task(history: wire.TaskHistory, names: Names) -> None:
    task = history.task
    stages = ["a reviewer"] * task.review + ["an owner"] * task.checkpoint
    print_fields(
        task_row(task, names)
        | {
            "title": None,
            "version": task.version,
            "mission": task.mission_id,
            "after": ", ".join(task.depends_on),
            "accepted by": ", then ".join(stages),
            "recorded from": task.recorded_from,
        }
    )
    print_section("Task", [task.text])
    print_section("Criteria", task.criteria)
    print_section("Blockers", (f"It {blocker.message}" for blocker in task.blockers))
    print_section(
        "Assignments",
        (
            f"{names.get(one.member_id, one.member_id)}, by "
            f"{names.get(one.assigned_by, one.assigned_by)} under {one.authorization}"
            + (f" ({one.end_reason})" if one.end_reason else "")
            for one in history.assignments
        ),
    )
    print_section(
        "Evidence",
        (
            f"{names.get(one.by, one.by)}, {'verified' if one.verified else 'unverified'}: "
            + " ".join([one.text, *one.actions, *one.attachments])
            for one in history.evidence
        ),
    )
    print_section(
        "Verdicts",
        (
            f"{names.get(one.by, one.by)} {'accepted' if one.accepted else 'rejected'} it at its "
            f"{one.stage}: {one.reason}"
            for one in history.verdicts
        ),
    )


def print_section(heading: str, entries: Iterable[str]) -> None:
    """Print a heading and its entries.

    An entry's later lines are indented, so that none can pose as another entry.
    """
    if listed := list(entries):
        print_text(f"\n{heading}", style="bold")
        for entry in listed:
            print_indented("- " + "\n  ".join(entry.splitlines()))
