"""What the machine keeps of a turn, and of one run of a driver's method."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from meshkit._base.errors import MeshkitError
from meshkit._schema.effects import Steps
from meshkit._schema.events import Outcome
from meshkit._schema.parts import TurnEnded
from meshkit._schema.tools import FileChange
from meshkit._schema.tracking import TrackedTurn


@dataclass(eq=False)
class TurnState:
    """A turn from its prompt on. `id` is set when it starts, and `end` when it ends."""

    id: str | None = None
    provider_id: str | None = None
    """What the driver calls it. That is `id` too, unless an earlier turn had that id."""
    end: TurnEnded | None = None
    prompted: bool = True
    prompt: str | None = None
    """None for a compaction, and for a turn that the provider began itself."""
    interrupted: bool = False
    halted: str | None = None
    """The reason that was given to `ProviderProcess.halt`, if that was called in this turn."""
    position: int = 0
    """Where its `turn-start` is in the journal."""
    tracked: TrackedTurn | None = None
    """What it did to its folder. With `track_changes`, this is set before it ends."""
    changes: list[FileChange] | None = None
    """The same with diffs, for an embedded agent."""

    @property
    def outcome(self) -> Outcome | None:
        """How it ended, or None until it has."""
        return self.end.outcome if self.end else None


@dataclass(eq=False)
class Call:
    """One run of a driver method. The caller may go on once it is `done`."""

    method: str
    begin: Callable[[], Iterable[Any] | None]
    turn: TurnState | None = None
    done: bool = False
    result: Any = None
    error: MeshkitError | None = None
    steps: Steps | None = None
    serving: Hashable = None
