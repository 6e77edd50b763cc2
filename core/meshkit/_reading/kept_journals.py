"""The journals of embedded runs that serve as history, for providers that keep none."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from meshkit._adapting.hooks import StoredConversation
from meshkit._base.home import monad_home
from meshkit._base.ids import new_id

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_LINK = ".conversation"


def _folder(launch: Launch) -> Path:
    return monad_home() / "journals" / quote(launch.provider, safe="")


def _link(launch: Launch, conversation: str) -> Path:
    return _folder(launch) / f"{quote(conversation, safe='')[:230]}{_LINK}"


def kept_journal(launch: Launch, conversation: str) -> Path | None:
    link = _link(launch, conversation)
    return link.resolve() if link.exists() else None


def journal_for(launch: Launch) -> Path:
    """A conversation's id is known only once it runs, so its file is found through a link."""
    resumed = launch.resume and not launch.fork and kept_journal(launch, launch.resume)
    if resumed:
        return resumed
    folder = _folder(launch)
    for private in (monad_home(), folder.parent, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{new_id('run')}.db"


def remember(launch: Launch, conversation: str, journal: Path) -> None:
    link = _link(launch, conversation)
    link.unlink(missing_ok=True)
    link.symlink_to(journal.name)
    journal.with_suffix(".cwd").write_bytes(bytes(launch.cwd))


def kept_conversations(launch: Launch) -> list[StoredConversation]:
    found = []
    for link in _folder(launch).glob(f"*{_LINK}"):
        held_in = link.resolve().with_suffix(".cwd")
        if link.exists() and held_in.exists() and held_in.read_bytes() == bytes(launch.cwd):
            updated = datetime.fromtimestamp(link.stat().st_mtime, UTC)
            found.append(StoredConversation(unquote(link.stem), updated, cwd=launch.cwd))
    return found
