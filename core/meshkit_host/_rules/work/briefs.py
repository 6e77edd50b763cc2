"""What a member is told of its work as it is launched. It is made from the work records alone."""

from collections.abc import Iterator

from meshkit.wire import Mission, Task, TaskHistory, Work
from meshkit_host._base.permissions import Caller
from meshkit_host._rules.access.deciding import member_as_caller
from meshkit_host._rules.messages.prompts import quoted
from meshkit_host._rules.work.editors import may_read
from meshkit_host._rules.work.reading import history_of, work_of_session
from meshkit_host._rules.work.states import FINISHED, in_words
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.plan import todos

MAX_CHARACTERS = 40_000
_NEWEST = 5
_OPENING = (
    "This is your work, as the records have it now. A quoted line is the word of whoever wrote "
    "the record. work_list and task_read give the rest, and the version that a change needs."
)
_CUT = "The rest is left out for length. Read it with work_list."


def brief_for(tx: Transaction, session_id: str, member_id: str) -> str | None:
    reader, size = member_as_caller(tx, session_id, member_id), 0
    parts: list[str] = []
    for part in _parts(tx, reader, work_of_session(tx, session_id)):
        if (size := size + len(part)) > MAX_CHARACTERS and parts:
            parts.append(_CUT)
            break
        parts.append(part)
    return "\n\n".join([_OPENING, *parts]) if parts else None


def _parts(tx: Transaction, reader: Caller, work: Work) -> Iterator[str]:
    own = [t for t in work.tasks if t.assignee_id == reader.id and t.status not in FINISHED]
    active = [task for task in own if task.assignment and not task.assignment.set_aside]
    for task in active:
        yield "\n".join(_task(tx, reader, history_of(tx, task.session_id, task.id)))
    served = {task.mission_id for task in active}
    served |= {one.id for one in work.missions if one.owner_id == reader.id}
    served |= {one.parent_id for one in work.missions if one.id in served}
    for mission in work.missions:
        if mission.id in served and mission.status in ("proposed", "approved"):
            yield "\n".join(_mission(mission))
    for task in own:
        if task.assignment is None:
            yield f"Proposed for you, and not assigned: {task.id}\n{_text(task)}"
        elif task.assignment.set_aside:
            yield f"Yours, but set aside until you are asked to start it: {task.id}\n{_text(task)}"
    about = {None, *served, *(task.id for task in active)}
    for decision in reversed(work.decisions):
        if decision.status == "approved" and (decision.task_id or decision.mission_id) in about:
            yield f"Approved decision {decision.id}:\n{quoted(decision.text)}"


def _task(tx: Transaction, reader: Caller, history: TaskHistory) -> Iterator[str]:
    task = history.task
    yield f"Your task {task.id}, {in_words(task.status)}:\n{_text(task)}"
    if task.mission_id:
        yield f"It is part of the mission {task.mission_id}."
    yield from _criteria(task.criteria)
    if task.review or task.checkpoint:
        yield "Somebody else must accept it, so finish it with evidence."
    for name in task.depends_on:
        row = tx.find(todos.select().filter_by(id=name))
        if row is None or not may_read(tx, reader, row.session_id):
            yield f"It depends on {name}, which is in no session that you can read."
            continue
        other = history_of(tx, row.session_id, name)
        whose = "" if other.task.assignee_id == reader.id else ", and not assigned to you"
        yield f"It depends on {name}, {in_words(row.status)}{whose}:\n{_text(other.task)}"
        yield from _evidence(other)
    for blocker in task.blockers:
        yield f"Change nothing for it yet, because it:\n{quoted(blocker.message)}"
    yield from _evidence(history)
    if history.verdicts and not (last := history.verdicts[-1]).accepted:
        yield f"Its last {last.stage} sent it back:\n{quoted(last.reason)}"


def _text(task: Task) -> str:
    """Return a task's text as a briefing gives it.

    A recorded task's text is old chat, which would read as a request to do it all again.
    """
    if task.recorded_from:
        return f"It was recorded from the request {task.recorded_from}; task_read gives its text."
    return quoted(task.text)


def _mission(mission: Mission) -> Iterator[str]:
    level = "session" if mission.session_id else "project"
    yield f"The {level}'s mission {mission.id}, {mission.status}:\n{quoted(mission.title)}"
    if mission.goal:
        yield quoted(mission.goal)
    yield from _criteria(mission.criteria)


def _criteria(criteria: list[str]) -> Iterator[str]:
    if criteria:
        yield "\n".join(["Its criteria:", *map(quoted, criteria)])


def _evidence(history: TaskHistory) -> Iterator[str]:
    for one in history.evidence[-_NEWEST:]:
        label = "Verified result" if one.verified else "Unverified note"
        cited = ", ".join([one.id, *one.actions, *one.attachments])
        yield f"{label} of {history.task.id} ({cited}):\n{quoted(one.text)}"
