"""The limits that a launch really runs under, for audit records."""

from dataclasses import dataclass
from pathlib import Path

from meshkit._schema.launch import Launch
from meshkit._system.sandbox import find_places


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a launch can write, read and reach. The deepest path above a file decides.

    Private temporary folders aren't listed, nor the toolchains and settings shown in a home.
    """

    enforced: bool
    """If not, `writable` is what the provider was told, and nothing else holds."""
    writable: tuple[Path, ...]
    read_only: tuple[Path, ...] = ()
    """The exceptions inside writable and hidden folders."""
    hidden: tuple[Path, ...] = ()
    private_conversations: bool = False
    network: tuple[str, ...] | None = None
    """The hosts that can be reached, the provider's own among them. None means any."""


def limits_of(launch: Launch) -> Limits:
    """The limits of a launch from `prepare_launch`. This reads the disk."""
    if not launch.confined:
        return Limits(enforced=False, writable=_distinct(launch.cwd, *launch.roots))
    places = find_places(launch)
    return Limits(
        enforced=True,
        writable=_distinct(
            *places.roots, *places.state, *places.git_dirs, *places.private.values()
        ),
        read_only=_distinct(*places.visible, *places.read, *places.protected),
        hidden=_distinct(*places.hidden, *places.private, *places.veiled),
        private_conversations=bool(places.private),
        network=launch.network,
    )


def _distinct(*paths: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(paths))
