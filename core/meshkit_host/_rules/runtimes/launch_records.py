"""The record of each launch, and the words that its first turn opens with."""

import sqlalchemy as sa

from meshkit.wire import Operation, now
from meshkit_host._rules.runtimes.launch_material import write_copy
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, Prepared
from meshkit_host._rules.work.at_launch import brief
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.launches import launches
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import RuntimeRow, runtimes

_SUPERSEDING = "These are your standing instructions. They replace any that you were given before."


def keep_launch(tx: Transaction, row: RuntimeRow, prepared: Prepared) -> None:
    """Record what the epoch that has just begun was launched with."""
    plan, folder = prepared.plan, prepared.inputs_folder
    tx.execute(
        launches.insert().values(
            epoch=row.epoch,
            runtime_id=row.id,
            operation=_operation(plan),
            fingerprint=plan.inputs.fingerprint,
            revisions=[used.model_dump() for used in plan.inputs.revisions],
            folder=folder and str(folder),
            instructions=prepared.owed_instructions,
            briefed=plan.member is None,
            launched_at=now(),
        )
    )
    if folder:
        write_copy(tx, plan.agent, plan.inputs, folder)


def takes_turns(tx: Transaction, runtime_id: str) -> bool:
    """Whether it may begin a turn, which it may not while Fresh is replacing it."""
    held = sa.and_(bindings.c.runtime_id == runtime_id, bindings.c.replacing_until > now())
    return not tx.count(bindings, held)


def with_opening(tx: Transaction, runtime_id: str, prompt: str) -> str:
    """Put a launch's briefing before the prompt, until a turn that carried it has completed."""
    row = tx.one(runtimes.select().filter_by(id=runtime_id))
    if (launch := tx.find(launches.select().filter_by(epoch=row.epoch, briefed=False))) is None:
        return prompt
    instructions = [_SUPERSEDING, launch.instructions] if launch.instructions else []
    return "\n\n".join(filter(None, [*instructions, brief(tx, row), prompt]))


def mark_briefed(tx: Transaction, epoch: str) -> None:
    unbriefed = launches.update().filter_by(epoch=epoch, briefed=False)
    tx.execute(unbriefed.values(briefed=True, instructions=None))


def launch_details(plan: LaunchPlan) -> dict[str, object]:
    """The details of a launch's audit record."""
    used = [f"{used.kind} {used.name} {used.number}" for used in plan.inputs.revisions]
    return {"launch": _operation(plan), "fingerprint": plan.inputs.fingerprint, "revisions": used}


def _operation(plan: LaunchPlan) -> Operation:
    if plan.resume:
        return "resumed"
    if plan.member and plan.member.extra:
        return "additional"
    return "fresh" if plan.member and plan.member.fresh else "initial"
