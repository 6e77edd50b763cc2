"""What the machine keeps of a turn, of one run of a driver's method, and of settings."""

from collections.abc import Callable, Generator, Hashable, Iterable
from dataclasses import dataclass, field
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

    def generator(self) -> Steps:
        """Return its steps, and call the method for them the first time."""
        if self.steps is None:
            steps = self.begin()
            self.steps = steps if isinstance(steps, Generator) else (each for each in steps or ())
        return self.steps


@dataclass
class SettingChanges:
    """The settings that were given since the launch, by their options' names."""

    taken: dict[str, Any] = field(default_factory=dict)
    deferred: dict[str, Any] = field(default_factory=dict)
    """They wait for the next prompt. One that is then refused is dropped, so it can't recur."""
