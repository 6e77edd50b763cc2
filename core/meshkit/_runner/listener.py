"""How a host hears what a provider's process does."""

from meshkit._runner.calls import TurnState
from meshkit._schema.approvals import Answer, Approval
from meshkit._schema.events import Event
from meshkit._schema.questions import AgentQuestion


class Listener:
    """Hears of each step of a process, once the journal has it. Override the methods you need.

    They run on the event loop, in the order of the steps, and may read the process but not control
    it. If one raises, the process fails with that error, and only `ended` is called after it.
    """

    def conversation_opened(self, conversation: str) -> None:
        """The provider has named the conversation. Keep the name, to resume with."""

    def turn_started(self, turn: TurnState) -> None:
        """A turn has begun, for a prompt or by the provider's own choice."""

    def turn_ended(self, turn: TurnState) -> None:
        """A turn has ended, and `turn.end` says how."""

    def tool_event(self, event: Event) -> None:
        """A `tool-call` or `tool-result` event has appeared, or the provider has revised it.

        A call that the provider shows only by asking for approval appears then.
        """

    def approval_waiting(self, approval: Approval) -> None:
        """The policy answered "ask", so the call waits for `ProviderProcess.approve`."""

    def approval_closed(self, approval: Approval, answer: Answer) -> None:
        """An approval was answered or withdrawn, whether or not it had waited."""

    def question_waiting(self, question: AgentQuestion) -> None:
        """With `questions="ask"`: the agent waits for `ProviderProcess.answer`."""

    def question_closed(self, question: AgentQuestion) -> None:
        """A question that waited was answered, declined or withdrawn."""

    def spending_changed(self) -> None:
        """Its usage, context, model or `retrying` has changed, or a call has used up budget."""

    def ended(self) -> None:
        """The process and all that it started are gone. This is called once, and last."""
