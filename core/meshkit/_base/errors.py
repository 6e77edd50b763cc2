"""Every error that meshkit raises. The branch says where to look.

MeshkitError
  AdapterError     the adapter: AdapterNotFound, AdapterBroken
  ProviderError    the agent program: ProviderNotInstalled, ProviderSignedOut, ProviderRejected,
                   ProviderExited, ProviderTimeout, TurnFailed
  ControlError     the call: Unsupported, TurnInProgress, NoActiveTurn, ApprovalExpired, NotRunning,
                   QuestionExpired, ConversationInUse, OverBudget
  LaunchError      the options or the machine: InvalidOption, SandboxUnavailable
  HistoryError     the stored conversation: ConversationNotFound
  CursorError      the position: InvalidCursor, CursorExpired
  JournalError     the disk
  ChangesError     the folder or its snapshots: GitFailed, UndoRefused
"""

from collections.abc import Sequence
from datetime import datetime

from meshkit._base.failure_codes import FailureCode


class MeshkitError(Exception):
    """The base of every meshkit error."""


class AdapterError(MeshkitError):
    """The adapter is at fault."""


class AdapterNotFound(AdapterError):
    """No installed package offers this provider."""


class AdapterBroken(AdapterError):
    """The adapter can't be loaded, or one of its hooks raised."""


class ProviderError(MeshkitError):
    """The agent program is at fault."""


class ProviderNotInstalled(ProviderError):
    """The program can't be found or executed."""


class ProviderSignedOut(ProviderError):
    """The program has no credentials."""


class ProviderRejected(ProviderError):
    """The program refused a request. `code` and `data` are its own, where it gave any."""

    def __init__(self, message: str, *, code: int | str | None = None, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


class ProviderExited(ProviderError):
    """The program ended by itself. A negative `exit_code` is a signal."""

    def __init__(self, message: str, *, exit_code: int | None = None, stderr: str = "") -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.stderr = stderr


class ProviderTimeout(ProviderError):
    """The program did not answer in time."""


class TurnFailed(ProviderError):
    """A turn didn't complete. A driver raises it to fail a prompt with a `code`."""

    def __init__(
        self, message: str, *, code: FailureCode = "other", retry_at: datetime | None = None
    ) -> None:
        super().__init__(message)
        self.code: FailureCode = code
        self.retry_at = retry_at


class ControlError(MeshkitError):
    """The call doesn't fit the provider or the conversation's state."""


class Unsupported(ControlError):
    """The provider lacks this control or option."""


class TurnInProgress(ControlError):
    """A turn is running and the queue behind it is full."""


class NoActiveTurn(ControlError):
    """The control needs a running turn."""


class ApprovalExpired(ControlError):
    """The approval is unknown, answered, withdrawn or out of time."""


class QuestionExpired(ControlError):
    """The question is unknown, answered, withdrawn or out of time."""


class NotRunning(ControlError):
    """The runtime has ended."""


class ConversationInUse(ControlError):
    """Another process runs this conversation, and it has one writer at a time."""


class OverBudget(ControlError):
    """The agent has spent its `Budget`."""

    code: FailureCode = "over-budget"


class LaunchError(MeshkitError):
    """The launch was refused before the program started."""


class InvalidOption(LaunchError, ValueError):
    """An option has a value that can't be used."""


class SandboxUnavailable(LaunchError):
    """Enforced roots were required, and this machine can't enforce them."""


class HistoryError(MeshkitError):
    """Settled history can't be read."""


class ConversationNotFound(HistoryError):
    """The provider has no conversation with this reference."""


class CursorError(MeshkitError):
    """The position can't be used."""


class InvalidCursor(CursorError, ValueError):
    """The cursor is malformed, or names nothing in this history."""


class CursorExpired(CursorError):
    """The records after this position have passed the retention limit."""


class JournalError(MeshkitError):
    """The journal can't be opened, written or read."""


class ChangesError(MeshkitError):
    """A folder's changes can't be tracked, read or undone."""


class GitFailed(ChangesError):
    """git is missing, took too long, or failed. Then `exit_code` and `output` are its own."""

    def __init__(self, message: str, *, exit_code: int | None = None, output: bytes = b"") -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.output = output


class UndoRefused(ChangesError):
    """The undo would lose work, so nothing was changed. `paths` are the files that stop it."""

    def __init__(self, message: str, *, paths: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.paths = tuple(paths)
