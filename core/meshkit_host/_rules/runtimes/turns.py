"""What the records make of a runtime's turns. `MemberTurns` adds what a session's member needs."""

from pathlib import Path

from meshkit import Diagnostic, MeshkitError, Unsupported
from meshkit.hosting import Epoch, ProviderProcess, TurnState
from meshkit.wire import Termination
from meshkit_host._rules.agents.agents import get_enabled_agent
from meshkit_host._rules.runtimes import inputs, lifecycle
from meshkit_host._rules.runtimes.barred import require_unbarred
from meshkit_host._rules.runtimes.launch_material import gather
from meshkit_host._rules.runtimes.launch_plans import LaunchPlan, plan_to_resume
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow


class Turns:
    """The turns of a runtime that is no member's, and so takes only input sent straight to it.

    Get the right kind for a runtime from `member_turns.turns_of`.
    """

    audited = False
    """Whether its tool calls pass the gate."""
    _START_ANEW = "start a new runtime"

    def __init__(self, row: RuntimeRow) -> None:
        self.row = row

    def admit(self, tx: Transaction) -> None:
        """Raise unless it may have a process now."""
        require_unbarred(tx, self.row)

    def plan_next_launch(self, tx: Transaction, home: Path) -> LaunchPlan:
        """Plan the launch that carries on its conversation."""
        row, plan = self.row, self._plan_to_resume(tx, home)
        if plan.resume and "resume" not in row.features:
            raise Unsupported(f"{row.provider} can't resume a conversation; {self._START_ANEW}")
        return plan

    def _plan_to_resume(self, tx: Transaction, home: Path) -> LaunchPlan:
        plan = plan_to_resume(self.row, get_enabled_agent(tx, self.row.agent_name))
        return plan.model_copy(update={"inputs": gather(tx, plan.agent)})

    def take_prompt(self, tx: Transaction, process: ProviderProcess) -> inputs.Taken | None:
        """Return the next prompt for the process, which counts as sent once this commits."""
        if prompt := inputs.take_next(tx, self.row.id):
            lifecycle.mark_prompted(tx, self.row.id)
        return prompt

    def prompt_refused(self, tx: Transaction, refusal: MeshkitError) -> None:
        lifecycle.refuse_prompt(tx, self.row.id, refusal)

    def turn_started(self, tx: Transaction, process: ProviderProcess, turn: TurnState) -> None:
        lifecycle.open_turn(tx, self.row.id, turn, cursor_before(process, turn))

    def turn_ended(self, tx: Transaction, epoch: Epoch, turn: TurnState) -> None:
        lifecycle.close_turn(tx, self.row.id, turn, failure_of(epoch, turn))

    def runtime_ended(self, tx: Transaction, termination: Termination) -> None:
        lifecycle.end(tx, self.row.id, termination)


def cursor_before(process: ProviderProcess, turn: TurnState) -> str:
    """The cursor after which a reader gets the whole turn."""
    return process.epoch.cursor(turn.position - 1)


def failure_of(epoch: Epoch, turn: TurnState) -> Diagnostic | None:
    """Why a turn failed, from the journal, where secret answers are masked."""
    end = epoch.recall(f"{turn.id}:end") if turn.outcome != "completed" else None
    return end.diagnostic if end else None
