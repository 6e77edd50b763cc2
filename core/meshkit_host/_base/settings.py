"""What a host can be told. docs/host.md describes each setting."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meshkit import Adapter
from meshkit.hosting import ProviderProcess, SqliteJournal, monad_home

MIB = 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A host's settings. Sizes are in bytes, and times in seconds."""

    home: Path = field(default_factory=monad_home)
    token: str | None = field(default_factory=lambda: os.environ.get("MESHKIT_TOKEN"), repr=False)
    """The operator's token. With none, it is kept in the home's `operator.token`."""
    database: str | None = field(
        default_factory=lambda: os.environ.get("MESHKIT_DATABASE"), repr=False
    )
    """A PostgreSQL URL, for the records and the journal. With none, they are files in the home."""
    peer_address: str | None = None
    """On PostgreSQL, the `NAME` or `NAME:PORT` at which the other hosts reach this one."""
    lease: float = 12
    """On PostgreSQL, how long this host may go unheard before its runtimes are lost."""
    adapters: Sequence[Adapter] = ()
    """Adapters to offer besides, or in place of, the installed ones."""
    plugins: Mapping[str, object | None] = field(default_factory=dict)
    """Plugins by name, besides or in place of the installed ones. None leaves one out."""

    allowed_hosts: Sequence[str] = ()
    """Names that the host may be reached by, besides `localhost` and IP addresses."""
    allowed_origins: Sequence[str] = ()
    """Origins whose pages may call it, besides its own."""

    max_body: int = 32 * MIB
    max_runtimes: int = 256
    max_subscribers: int = 1024
    retention: int = SqliteJournal.RETENTION
    """How much of its newest output each epoch keeps."""
    reserve: int = 24 * MIB
    """The room that it holds back on the home's disk, to start and clean up when that is full."""

    provider_timeout: float = ProviderProcess.TIMEOUT
    """Bounds a provider's start and each control, never a turn."""
    drain_timeout: float = 20
    """How long running turns get to end when the host shuts down."""
    stall_timeout: float = 10
    """How long a subscriber that has fallen behind may take nothing."""
    keepalive_interval: float = 20
    login_timeout: float = 120
    """How long a sign-in lasts with no request for it."""
