"""Putting into the veiled folders what a launch needs: programs, caches and copies of settings."""

from __future__ import annotations

import contextlib
import os
import shlex
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from meshkit._system.sandbox.mounts import Access, Mounts
from meshkit._system.sandbox.places import Places
from meshkit._system.sandbox.redaction import redacted
from meshkit._system.sandbox.stand_ins import StandIns, takes_a_stand_in
from meshkit._system.sandbox.toolchains import CACHES, SETTINGS, Cache

_MOST_ENTRIES = 500  # Each is a mount, and bubblewrap takes only so many arguments.


def show_needs(mounts: Mounts, needs: Iterable[Path]) -> None:
    for path in sorted(needs):
        if mounts.is_veiled(path):
            mounts.reveal(path)


def make_caches(
    mounts: Mounts,
    places: Places,
    needs: set[Path],
    private: Path,
    can_overlay: Callable[[Path], bool],
) -> None:
    """Make the folders that tools write to writable, and keep the real ones as they are."""
    caches = {places.links.trusted(places.home.expand(name)): kind for name, kind in CACHES.items()}
    for path, kind in sorted((path, kind) for path, kind in caches.items() if path):
        access, exists = mounts.access(path), os.path.isdir(path)  # noqa: PTH112
        if access in (Access.WRITE, Access.HIDDEN) or path in places.home.homes:
            continue
        if not (exists or mounts.can_reveal(path)) or (os.path.lexists(path) and not exists):
            continue  # There is nowhere to mount it.
        shown = mounts.is_there(path)
        if exists and (shown or kind is Cache.PACKAGES) and can_overlay(path):
            mounts.overlay(path)
            continue
        mounts.replace(path, Path(tempfile.mkdtemp(dir=private)))
        prefix = f"{path}/"
        inside = [need for need in needs if str(need).startswith(prefix)]
        if exists and (kind is Cache.INSTALLS or (shown and kind is Cache.EMPTY)):
            with contextlib.suppress(OSError):
                # Not the lock files and temporary folders, whose names start with a dot.
                inside += path.glob("[!.]*")
        for entry in sorted(inside):
            if mounts.can_reveal(entry):
                mounts.reveal(entry)


def copies_of_settings(places: Places, env: dict[str, str]) -> dict[Path, str]:
    """The text to put in place of package managers' settings and the shell's start-up files."""
    # /etc/profile resets PATH, and the user's own files, which would restore it, hold tokens.
    profile = f'export PATH={shlex.quote(env.get("PATH", os.defpath))}:"$PATH"\n'
    copies = {places.home.path / name: profile for name in (".profile", ".zprofile")}
    for path in map(places.home.expand, SETTINGS):
        with contextlib.suppress(OSError, ValueError):
            if path.is_file() and places.links.trusted(path):
                copies[path] = redacted(path)
    return copies


def place_copies(mounts: Mounts, places: Places, copies: dict[Path, str], private: Path) -> None:
    """Put each text in place of its file, unless the real one shows."""
    for path, text in copies.items():
        entry = places.links.follow(path.parent).real / path.name
        target = entry if mounts.is_veiled(entry) else places.links.follow(path).real
        if mounts.is_veiled(target):
            descriptor, copy = tempfile.mkstemp(dir=private)
            with os.fdopen(descriptor, "wb") as file:
                file.write(os.fsencode(text))
            mounts.show(target, Path(copy))


def make_room_beside_state(
    mounts: Mounts,
    places: Places,
    private: Path,
    stand_ins: StandIns,
    can_overlay: Callable[[Path], bool],
) -> None:
    """Let a provider lock and replace the files of its state, and lock what its links lead to."""
    linked = {route.real for route in places.links.routes.values() if route.ends_in_a_link}
    files = [path for path in places.state if path.is_file()]
    for folder in sorted({path.parent for path in (*files, *linked.intersection(places.state))}):
        own = [file for file in files if file.parent == folder and takes_a_stand_in(file)]
        access = mounts.access(folder)
        entries = _few_entries(folder) if access is Access.READ else None
        if access is Access.WRITE:
            pass
        elif access is Access.VEILED or (entries is not None and (own or not can_overlay(folder))):
            source = stand_ins.folder_for(own) if own else Path(tempfile.mkdtemp(dir=private))
            mounts.replace(folder, source, access if access is Access.VEILED else Access.PRIVATE)
            mounts.reveal_all(entries or ())
        else:
            if access is Access.READ and can_overlay(folder):
                mounts.overlay(folder)
            continue
        for file in own:
            mounts.grant_unmounted(file)


def _few_entries(folder: Path) -> list[Path] | None:
    """What a folder holds, if each entry can have a mount of its own."""
    with contextlib.suppress(OSError):
        if folder.name and len(entries := list(folder.iterdir())) <= _MOST_ENTRIES:
            return entries
    return None


def restore_links(mounts: Mounts, places: Places) -> None:
    """Put back the links by which the launch reaches what it is shown."""
    for route in list(places.links.routes.values()):
        if route.links and mounts.leads_somewhere(route.real):
            for link in filter(mounts.can_reveal, route.links):
                mounts.reveal(link)
