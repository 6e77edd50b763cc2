"""The record of each launch, and the words that its first turn opens with."""

import sqlalchemy as sa

from meshkit.wire import Operation, now
from meshkit_host._rules.runtimes.launch_material import write_copy
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, Prepared
from meshkit_host._rules.work.at_launch import brief
from meshkit_host._store.database import Row, Transaction
from meshkit_host._store.tables.launches import launches
from meshkit_host._store.tables.members import bindings
from meshkit_host._store.tables.runtimes import runtimes

_SUPERSEDING = "These are your standing instructions. They replace any that you were given before."


def keep_inputs(tx: Transaction, runtime: Row, prepared: Prepared) -> None:
    """For the epoch that has just begun."""
    plan, folder = prepared.plan, prepared.inputs_folder
    tx.execute(
        launches.insert().values(
            epoch=runtime.epoch,
            runtime_id=runtime.id,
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
    """Not while Fresh is replacing it."""
    held = sa.and_(bindings.c.runtime_id == runtime_id, bindings.c.replacing_until > now())
    return not tx.count(bindings, held)


def with_opening(tx: Transaction, runtime_id: str, prompt: str) -> str:
    """Until a turn has completed, nothing shows that the provider kept an earlier opening."""
    latest = runtimes.select().add_columns(launches.c.instructions).filter_by(id=runtime_id)
    latest = latest.join(launches, launches.c.epoch == runtimes.c.epoch)
    if (runtime := tx.first(latest.where(~launches.c.briefed))) is None:
        return prompt
    instructions = [_SUPERSEDING, runtime.instructions] if runtime.instructions else []
    return "\n\n".join(filter(None, [*instructions, brief(tx, runtime), prompt]))


def mark_briefed(tx: Transaction, epoch: str) -> None:
    unbriefed = launches.update().filter_by(epoch=epoch, briefed=False)
    tx.execute(unbriefed.values(briefed=True, instructions=None))


def launch_details(plan: LaunchPlan) -> dict[str, object]:
    """For the audit."""
    used = [f"{used.kind} {used.name} {used.number}" for used in plan.inputs.revisions]
    return {"launch": _operation(plan), "fingerprint": plan.inputs.fingerprint, "revisions": used}


def _operation(plan: LaunchPlan) -> Operation:
    if plan.resume:
        return "resumed"
    if plan.member and plan.member.extra:
        return "additional"
    return "fresh" if plan.member and plan.member.fresh else "initial"
