"""A tool call that waits for permission, as the caller's policy sees it, and its answer."""

from dataclasses import dataclass
from typing import Literal, Self

from meshkit._schema.tools import FileChange, Tool, ToolKind

Decision = Literal["allow", "deny", "cancel"]


@dataclass(frozen=True)
class Approval:
    """A tool call that waits for permission."""

    id: str
    event_id: str
    """The id of its `tool-call` event."""
    summary: str
    """What will run."""
    tool: Tool
    requested_at: str
    writes: bool = True
    """False if the adapter vouches that the tool changes nothing."""
    routine: bool = False
    """Only `gate` made it ask, so it needs no person."""
    inside_roots: bool = False
    """Whether its paths are known, and all lie in the working directory or the roots."""

    @property
    def kind(self) -> ToolKind:
        """What the call does, in the same words for every provider."""
        return self.tool.kind

    @property
    def command(self) -> str | None:
        """For `execute`: the shell text as the model wrote it."""
        return self.tool.command

    @property
    def paths(self) -> tuple[str, ...]:
        """Every path that the call names, absolute and resolved. Empty is unknown."""
        return self.tool.paths

    @property
    def changes(self) -> tuple[FileChange, ...]:
        """What the call would do to each file."""
        return self.tool.changes

    def allowed_by(self, policy: Literal["reads", "edits"]) -> bool:
        """Whether the policy of this name allows the call. Build your own on it."""
        edits = self.kind in ("edit", "delete", "move") and self.inside_roots
        harmless = not self.writes and self.kind != "switch_mode"
        return harmless or (policy == "edits" and edits)


class Answer(str):
    """`"allow"`, `"deny"` or `"cancel"`, with the `reason` that was given, if any.

    With `remember`, an allowed command, or tool on the same paths, runs unasked for the rest of the
    runtime. meshkit does the remembering, so a driver passes on only this one answer.
    `automatic` says that no person gave it, so an edit of a project's settings is still set aside.
    """

    reason: str | None
    remember: bool
    automatic: bool

    def __new__(
        cls,
        decision: Decision,
        reason: str | None = None,
        *,
        remember: bool = False,
        automatic: bool = False,
    ) -> Self:
        answer = super().__new__(cls, decision)
        answer.reason, answer.remember, answer.automatic = reason, remember, automatic
        return answer
