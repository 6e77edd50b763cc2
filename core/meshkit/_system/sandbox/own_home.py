"""A home that lasts, for a program whose folders meshkit doesn't know.

It is mounted in the place of the user's hidden home, so roots and toolchains keep their paths.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import secrets
import stat
from pathlib import Path
from typing import TYPE_CHECKING

from meshkit._base.home import monad_home
from meshkit._system.sandbox.mounts import Access, Mounts
from meshkit._system.untrusted_files import Folder, open_folder

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch


def mount_own_home(mounts: Mounts, launch: Launch, home: Path) -> None:
    """Call this once the other rules are made. It does nothing if the user's home shows."""
    if launch.own_home is None or not mounts.is_veiled(home := home.resolve()):
        return
    (source := _folder(launch, launch.own_home)).mkdir(mode=0o700, parents=True, exist_ok=True)
    source = source.resolve()
    with open_folder(source, as_runtime=False) as top:
        for path, how in mounts.below(home).items():
            _clear_way(top, path.relative_to(home).parts, is_link=how[:1] == ("--symlink",))
    mounts.replace(home, source, Access.VEILED)


def _folder(launch: Launch, program: str) -> Path:
    name = program
    if not re.fullmatch(r"\w[\w.-]{0,60}", program):
        digest = hashlib.sha256(os.fsencode(program)).hexdigest()[:8]
        name = f"{re.sub(r'[^A-Za-z0-9.]', '-', Path(program).name)[:60]}-{digest}"
    if launch.private_conversations:
        return launch.stored_at(Path(name))
    monad_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return monad_home() / "homes" / name


def _clear_way(folder: Folder, parts: tuple[str, ...], *, is_link: bool) -> None:
    """Remove what an earlier run left where bubblewrap would follow it, or fail on it."""
    name, rest = parts[0], parts[1:]
    with contextlib.suppress(FileNotFoundError):
        mode = folder.status(name).st_mode
        if stat.S_ISLNK(mode):
            folder.remove(name)
        elif rest and stat.S_ISDIR(mode):
            with folder.folder(name) as inner:
                _clear_way(inner, rest, is_link=is_link)
        elif rest or is_link:
            here = folder.descriptor
            os.rename(name, f"{name}.{secrets.token_hex(4)}", src_dir_fd=here, dst_dir_fd=here)
