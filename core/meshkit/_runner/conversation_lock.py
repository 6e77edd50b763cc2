"""One writer for each conversation, among all the processes of a user.

A provider doesn't notice a second copy of itself, and one of the two then loses its turns. The
lock is the kernel's, so it goes when its holder does, however that ends.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.errors import ConversationInUse, LaunchError
from meshkit._system.process.scratch import scratch_home

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


class ConversationLock:
    """Holds the conversation that one process writes.

    Holders under a lease let each other by: their records say which of them may run, and one that
    froze past its lease still holds its lock, though its provider is dead.
    """

    def __init__(self, launch: Launch, *, leased: bool) -> None:
        self._launch = launch
        self._mode = fcntl.LOCK_SH if leased else fcntl.LOCK_EX
        self._held: tuple[str, Path, int] | None = None

    def hold(self, conversation: str) -> None:
        """Take the conversation, and let go of any other. Raises `ConversationInUse`."""
        if self._held and self._held[0] == conversation:
            return
        try:
            path, descriptor = self._lock(self._file_name(conversation))
        except BlockingIOError:
            raise ConversationInUse(
                f"the {self._launch.provider} conversation {conversation!r} is running already; "
                "wait for that run to end, stop it, or fork the conversation"
            ) from None
        except OSError as exc:
            raise LaunchError(f"can't lock the conversation ({exc}); free some space") from exc
        self.release()
        self._held = (conversation, path, descriptor)

    def release(self) -> None:
        if self._held:
            (_, path, descriptor), self._held = self._held, None
            with contextlib.suppress(OSError):  # Only the last holder removes the file.
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
            os.close(descriptor)

    def _file_name(self, conversation: str) -> str:
        """A copy of a conversation in another store is another conversation."""
        launch = self._launch
        stores = [os.path.realpath(launch.stored_at(f)) for f in launch.conversation_folders]
        return hashlib.sha256(ascii([launch.provider, stores, conversation]).encode()).hexdigest()

    def _lock(self, name: str) -> tuple[Path, int]:
        while True:
            path, descriptor = self._open(name)
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(os.close, descriptor)
                fcntl.flock(descriptor, self._mode | fcntl.LOCK_NB)
                if os.fstat(descriptor).st_nlink:  # Or its last holder has just removed it.
                    on_failure.pop_all()
                    return path, descriptor

    def _open(self, name: str) -> tuple[Path, int]:
        # Whoever shares the provider's home shares this, whatever their MONAD_HOME and TMPDIR.
        try:
            return _create(self._launch.home / ".local/state/meshkit/locks" / name)
        except OSError:
            if (temporary := scratch_home()) is None:
                raise
            return _create(temporary / "locks" / name)


def _create(path: Path) -> tuple[Path, int]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path, os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
