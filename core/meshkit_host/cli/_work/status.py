"""The work in `meshkit status`, with the command that answers each thing that waits."""

from collections.abc import Sequence

from meshkit.wire import Decision, Mission, Task
from meshkit_host.cli._output import print_text
from meshkit_host.cli._remote.printing import print_rows
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._work.printing import Names, mission_row, task_row

_FINISHED_SHOWN = 10


def print_work(
    tasks: Sequence[Task], missions: Sequence[Mission], decisions: Sequence[Decision], names: Names
) -> None:
    if current := [one for one in missions if one.status in ("proposed", "approved")]:
        waits = any(one.proposal or one.status == "proposed" for one in current)
        _heading("Missions", ["mission approve PROJECT/SESSION ID [--deny]"] * waits)
        print_rows(mission_row(one, names) for one in current)
    if proposed := [one for one in decisions if one.status == "proposed"]:
        _heading("Proposed decisions", ["decision approve PROJECT/SESSION ID [--deny]"])
        print_rows(
            {"id": one.id, "by": names.get(one.by, one.by), "decision": safe_line(one.text, 200)}
            for one in proposed
        )
    if tasks:
        handed_in = any(task.status in ("in_review", "at_checkpoint") for task in tasks)
        verbs = ["accept|reject"] * handed_in + ["reconcile"] * any(task.pause for task in tasks)
        _heading("Tasks", [f"task {'|'.join(verbs)} PROJECT/SESSION ID REASON"] * bool(verbs))
        done = [t.id for t in tasks if t.status in ("completed", "cancelled") and not t.pause]
        older = set(done[:-_FINISHED_SHOWN])
        print_rows(task_row(task, names) for task in tasks if task.id not in older)
        if older:
            print_text(f"and {len(older)} more that are finished (meshkit task list --all)")


def _heading(text: str, commands: Sequence[str]) -> None:
    print_text(f"\n{text}" + "".join(f" (meshkit {one})" for one in commands), style="bold")
