"""Deciding what a confined program can see and write."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.errors import InvalidOption
from meshkit._system.network.namespace import service_sockets
from meshkit._system.sandbox import furnishing
from meshkit._system.sandbox.git_identity import GitIdentity
from meshkit._system.sandbox.home import closed_to_newcomers
from meshkit._system.sandbox.ledger import ledger_folder
from meshkit._system.sandbox.mounts import Access, Mounts
from meshkit._system.sandbox.needs import find_needs, is_prose, read_shebang
from meshkit._system.sandbox.placeholders import Placeholders
from meshkit._system.sandbox.places import Places, absolute
from meshkit._system.sandbox.stand_ins import StandIns

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_TMP = Path("/tmp")
# In a longer text, such as a search path or JSON, a name ends at the first separator.
_TMP_MENTION = re.compile(r"""(?<![\w.])/tmp/[^/\s:;,"'\\]+""")


def plan_mounts(
    launch: Launch, argv: list[str], env: dict[str, str], places: Places, private: Path
) -> Mounts:
    """The rules for what the launch names itself. `furnish` and `protect` complete them."""
    for path in (*places.state, *places.private):
        if not path.exists():
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
    own = [private / "cache", *([launch.scratch.resolve()] if launch.scratch else [])]

    mounts = Mounts()
    for folder in closed_to_newcomers(launch):
        if not any(map(folder.is_relative_to, (*places.read, *places.writable, *places.hidden))):
            mounts.freeze(folder)
    for path in places.veiled:
        mounts.hide(path, Access.VEILED)
    for path in filter(os.path.exists, places.hidden):
        mounts.hide(path)
    for path in (*places.writable, *own):
        mounts.grant(path)
    if not mounts.is_granted(_TMP.resolve()):
        (private / "tmp").mkdir()
        mounts.replace(_TMP.resolve(), private / "tmp")
        for entry in _tmp_entries(launch, argv, env, places.writable):
            if mounts.access(entry) is Access.PRIVATE:
                mounts.reveal(entry)
    for path in sorted(places.read):
        if not mounts.is_there(path):
            mounts.reveal(path)
    for path in places.visible:
        path.stat()  # A missing one fails here, with its name.
        mounts.show(path)
        mounts.pin_parents(path)
    if mounts.access(Path(argv[0]).resolve()) is Access.HIDDEN:
        raise InvalidOption(
            f"{argv[0]!r} is in a folder that the sandbox hides; move it, or grant it as a root"
        )
    return mounts


def furnish(
    mounts: Mounts,
    launch: Launch,
    argv: list[str],
    env: dict[str, str],
    places: Places,
    private: Path,
    stand_ins: StandIns,
    can_overlay: Callable[[Path], bool],
) -> GitIdentity:
    """Add what the launch needs of the veiled folders."""
    (includes := private / "git").mkdir()
    mounts.show(includes)
    git = GitIdentity(places, env, includes)
    needs = find_needs(launch, argv, env, places, mounts, also=git.needs)
    furnishing.show_needs(mounts, needs)
    furnishing.make_caches(mounts, places, needs, private, can_overlay)
    copies = furnishing.copies_of_settings(places, env) | git.copies
    furnishing.place_copies(mounts, places, copies, private)
    furnishing.restore_links(mounts, places)
    furnishing.make_room_beside_state(mounts, places, private, stand_ins, can_overlay)
    return git


def protect(mounts: Mounts, launch: Launch, places: Places, placeholders: Placeholders) -> None:
    """Close what must stay out of reach inside the folders that are shown or writable."""
    _separate_conversations(mounts, launch, places)
    services = [] if launch.network is None else service_sockets()
    closed = [path.resolve() for path in (*services, ledger_folder()) if path.exists()]
    for path in filter(mounts.is_there, closed):
        mounts.hide(path)
    # A hidden folder that doesn't exist yet mustn't be the agent's to make.
    unmade = [path for path in places.hidden if not os.path.exists(path)]  # noqa: PTH110
    for path in sorted({*places.protected, *unmade}.difference(places.checked)):
        if mounts.is_granted(path):
            target, source = placeholders.hold(path)
            if target is not None:
                mounts.show(target, source)
                mounts.pin_parents(target)
    for path in filter(os.path.lexists, (*places.hidden, *places.veiled, *places.sealed, *closed)):
        mounts.pin_parents(path)


def _separate_conversations(mounts: Mounts, launch: Launch, places: Places) -> None:
    for folder in launch.conversation_folders if launch.private_conversations else ():
        if link := places.links.planted(places.links.follow(absolute(launch, folder))):
            raise InvalidOption(
                f"conversations can't be private: an agent may have made the link {str(link)!r}; "
                "remove it, or make it again while no agent runs"
            )
    for folder, source in places.private.items():
        if any(root.is_relative_to(folder) for root in places.roots):
            raise InvalidOption(
                f"the provider stores conversations in {str(folder)!r}, which holds a root, so "
                "they can't be private; have it store them elsewhere"
            )
        # Following a link that an agent left there would make its target writable.
        if source.resolve() != source:
            raise InvalidOption(f"{str(source)!r} leads through a symbolic link; remove the link")
        source.mkdir(mode=0o700, parents=True, exist_ok=True)
        mounts.pin_parents(source / "entry")
        mounts.replace(folder, source)


def _tmp_entries(
    launch: Launch, argv: list[str], env: dict[str, str], granted: list[Path]
) -> set[Path]:
    """The entries of the real /tmp that the launch has to do with.

    Each is shown whole and read-only, so that a root's neighbours behave as they do elsewhere:
    they can be read, and a write fails where it would otherwise vanish in the private /tmp.
    """
    texts = [
        *(text for text in (*argv, *env.values()) if not is_prose(launch, text)),
        *map(str, granted),
        *map(str, (*launch.state, *launch.visible, *launch.read)),
        *read_shebang(argv[0]),
    ]
    texts += [str(launch.home), sys.prefix, sys.base_prefix, __file__]
    for server in launch.mcp_servers.values():
        texts += [server.command or "", *server.args, *server.env.values()]
    paths = {mention for text in texts for mention in _TMP_MENTION.findall(text)}
    paths |= {text for text in texts if text.startswith("/") and len(text) < 4096}
    paths = {*map(os.path.normpath, paths), *map(os.path.realpath, paths)}
    tmp = _TMP.resolve()
    return {
        tmp / path.removeprefix(top).partition("/")[0]
        for top in {f"{_TMP}/", f"{tmp}/"}
        for path in paths
        if path.startswith(top)
    }
