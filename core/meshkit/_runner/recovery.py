"""Ending the turn that a crash left open in the journal."""

from meshkit._base.ids import now
from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import newest_first
from meshkit._journal.protocol import Batch
from meshkit._runner.projection import Projection
from meshkit._schema.events import Source
from meshkit._schema.parts import Message, Reasoning, ToolResult, TurnEnded


def end_open_turn(epoch: Epoch, cause: str, *, conversation: str | None = None) -> None:
    """End the epoch's open turn with the error `cause`, its text closed and nothing pending.

    Call it for an epoch whose process is gone. With no turn open, it does nothing.
    """
    epoch.head = epoch.journal.span(epoch.id)[1]  # A batch may have committed unheard.
    projection = Projection(
        source=lambda position: Source(epoch.cursor(position)),
        recall=epoch.recall,
        conversation=conversation,
    )
    projection.position, projection.at = epoch.head + 1, (at := now())
    for event in newest_first(epoch):
        if event.kind == "turn-end":
            return
        if event.kind == "turn-start":
            turn = event.id.removesuffix(":start")
            projection.add(TurnEnded("error", cause, id=turn, code="crashed"))
            epoch.commit(Batch(epoch.head + 1, at, [None], projection.flush()))
            return
        if event.approval == "pending":
            projection.mark_approval(event.id, "cancelled")
        elif event.streaming and event.tool:
            projection.add(ToolResult(str(event.tool.call_id), status="failed", text=event.text))
        elif event.streaming:
            part = Reasoning if event.kind == "reasoning" else Message
            projection.add(part(event.id, event.text or "", parent=event.parent_id))
