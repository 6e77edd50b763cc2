"""The one interface to a conversation, whether it runs in this process or on a host."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from meshkit._base.errors import Unsupported
from meshkit._base.stream import Stream
from meshkit._reading.turn import Turn
from meshkit._runner.questions import QuestionReply
from meshkit._schema.approvals import Answer, Approval, Decision
from meshkit._schema.events import Event, Usage
from meshkit._schema.frames import EventPage, Frame, RawFrame, RawPage
from meshkit._schema.images import Image
from meshkit._schema.offers import Command, ContextUse, Mode, Model
from meshkit._schema.options import StrPath
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.timeline import Timeline
from meshkit._schema.tools import FileChange


class Agent(ABC):
    """A running provider with one conversation. Get one from `meshkit.connect`."""

    provider: str
    controls: frozenset[str]
    """Those that work, of `steer`, `interrupt`, `resize`, `keys`, `models`, `configure`, `compact`
    and `commands`. The others raise `Unsupported`."""
    features: frozenset[str]
    sandbox: Literal["enforced", "advisory"]

    @property
    @abstractmethod
    def conversation(self) -> str | None:
        """The provider's id for the conversation, which `resume` takes."""

    @abstractmethod
    async def send(self, text: str, *, images: Sequence[Image | StrPath] = ()) -> Turn:
        """Begin a turn. If one is running, the prompt queues behind it."""

    @abstractmethod
    async def steer(self, text: str) -> None:
        """Add input to the running turn. With none running, raises `NoActiveTurn`."""

    @abstractmethod
    async def interrupt(self) -> None:
        """End the running turn, and return when it has ended. With none, does nothing."""

    @abstractmethod
    async def approve(
        self,
        approval: str,
        decision: Decision | Answer | bool = "allow",
        *,
        reason: str | None = None,
    ) -> None:
        """Answer an approval, named by its id or by its tool call's event id."""

    @abstractmethod
    async def resize(self, columns: int, rows: int) -> None:
        """Set the size of the program's terminal."""

    @abstractmethod
    async def press(self, keys: str) -> None:
        """Type keys on the program's terminal, exactly as given, in a turn or between turns."""

    @abstractmethod
    async def stop(self) -> None:
        """End the program and all that it started. Safe to repeat, from any task."""

    @abstractmethod
    async def approvals(self) -> list[Approval]:
        """The approvals that are waiting for an answer."""

    @abstractmethod
    async def usage(self) -> Usage:
        """What this runtime has spent so far, subagents included."""

    @abstractmethod
    def events(self) -> Stream[Event]:
        """Each event of this runtime once, in its final form, until it stops.

        Unlike a turn, this has what happens between turns, and turns that nobody sent.
        """

    @abstractmethod
    def observe(self, *, after: str | None = None, append: bool = False) -> Stream[Frame]:
        """The convenience view, for a `Timeline`. `after` is the cursor of the last frame read."""

    @abstractmethod
    def observe_raw(self, *, after: str | None = None) -> Stream[RawFrame]:
        """The raw view: each record exactly as the provider wrote it."""

    @abstractmethod
    async def page(self, *, before: str | None = None, limit: int = 20) -> EventPage:
        """Earlier events. With no cursor, the latest page of the provider's own history."""

    @abstractmethod
    async def raw_page(self, *, before: str | None = None, limit: int = 20) -> RawPage: ...

    @abstractmethod
    async def timeline(self) -> Timeline:
        """The whole conversation so far: history joined with what was seen live."""

    @abstractmethod
    async def questions(self) -> list[AgentQuestion]:
        """The agent's questions that are waiting for an answer."""

    @abstractmethod
    async def answer(self, question: str, reply: QuestionReply) -> None:
        """Answer the question with this id: a label, a list of them, free text, or None."""

    @abstractmethod
    async def context(self) -> ContextUse:
        """How full the model's context is, as the provider last said."""

    @abstractmethod
    async def models(self) -> list[Model]:
        """The models that the provider can use."""

    @abstractmethod
    async def commands(self) -> list[Command]:
        """The provider's slash commands. A prompt that begins with any other `/word` is text."""

    @abstractmethod
    async def configure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> None:
        """Change settings from the next turn on, in the same conversation.

        While a turn runs this returns at once, and a value that is refused fails the next turn.
        """

    @abstractmethod
    async def compact(self) -> Turn:
        """Compact the conversation, and return the turn in which that was done.

        It waits for any running turn. If the provider fails, it raises `TurnFailed`.
        """

    async def wait_until_idle(self) -> None:
        """Wait until no turn runs and no subagent works in the background. `stop` ends both."""
        raise Unsupported("this agent can't tell when it is idle")

    async def changes(self) -> list[FileChange]:
        """All that this runtime has changed, even in the background. It needs `track_changes`."""
        raise Unsupported("a host tracks only its members' changes; read them with client.diffs")

    async def undo(self, turn: Turn, *, paths: Sequence[StrPath] | None = None) -> list[FileChange]:
        """Take back a turn's changes, or those in `paths`, and return what that did to the files.

        It needs `track_changes`. Later work stays, or else `UndoRefused` is raised and nothing
        changes. The agent isn't told.
        """
        raise Unsupported("a host tracks only its members' changes; undo them with client.diffs")

    async def history(self) -> list[Event]:
        """The conversation as the provider has stored it, oldest first."""
        settled = Timeline()
        settled.prepend(await self.page(limit=100))
        await self._page_to_the_start(settled)
        return settled.events

    async def _page_to_the_start(self, timeline: Timeline) -> None:
        while timeline.earlier is not None:
            timeline.prepend(await self.page(before=timeline.earlier, limit=100))
