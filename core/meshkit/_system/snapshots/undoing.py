"""Taking edits back in the folder itself, where agents may be at work: no link is ever followed.

An undo is planned whole before any file changes. All that it will replace is in the store by then,
and each file changes by one rename, so a crash at any point loses nothing.
"""

import errno
import os
import stat
from collections.abc import Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import PurePath
from typing import NamedTuple

from meshkit._base.errors import GitFailed, UndoRefused
from meshkit._schema.tracking import Edit, TrackedTurn, Version, name_paths, printable
from meshkit._system.snapshots.store import Store, blob_id
from meshkit._system.snapshots.taking import MAX_FILE_BYTES, lineage
from meshkit._system.untrusted_files import Folder, open_folder

_LINK, _PROGRAM, _PLAIN = "120000", "100755", "100644"


class _File(NamedTuple):
    version: Version | None = None
    content: bytes = b""
    permissions: int | None = None


def plan_undo(store: Store, edits: Sequence[Edit]) -> list[Edit]:
    """Return the edits that take these back from the files as they are now, or refuse."""
    steps, blocked = [], []
    for edit in edits:
        try:
            step = _reverse(store, edit)
        except OSError as exc:
            if exc.errno not in (errno.EFBIG, errno.EINVAL):  # Now too large, or a pipe.
                raise
            step = None
        steps += [step] if step else []
        blocked += [] if step else [edit.path]
    going = {step.path for step in steps if step.old and not step.new}
    for step in steps:
        if step.new and not step.old:
            blocked += _in_the_way(store, step.path, going)
    if blocked := sorted(set(blocked)):
        raise UndoRefused(
            f"nothing was undone, since that would lose later work in {name_paths(blocked)}; "
            "undo that work first, or name only the other files",
            paths=list(map(printable, blocked)),
        )
    return steps


def apply(store: Store, undo: TrackedTurn, private: Container[str]) -> None:
    """Carry out a plan. Deletions go first, since a file may take a folder's place."""
    for step in sorted(undo.edits, key=lambda step: step.new is not None):
        if step.old == step.new:
            continue
        if (now := _read(store, step.path)).version != step.old:
            raise OSError(errno.EBUSY, "It changed during the undo", step.path)
        if step.new:
            allowed = 0o777 if step.new.mode == _PROGRAM else 0o666
            allowed &= 0o700 if step.path in private else 0o777
            _write(store, step.path, step.new, _draft(undo), allowed, now.permissions)
        else:
            _delete(store, step.path)


def applied(store: Store, undo: TrackedTurn) -> list[Edit]:
    """Return the steps of an unfinished undo that were carried out, and clear its draft away."""
    done = []
    for step in undo.edits:
        with suppress(OSError), _parent_of(store, step.path) as parent:
            parent.remove(_draft(undo))
        with suppress(OSError):
            done += [step] if _read(store, step.path).version == step.new else []
    return done


def _draft(undo: TrackedTurn) -> str:
    return f".meshkit-{undo.id}"


def _reverse(store: Store, edit: Edit) -> Edit | None:
    now = _read(store, edit.path)
    if edit.old == edit.new or now.version == edit.old:
        wanted = now.version
    elif now.version == edit.new:
        wanted = edit.old
    elif (wanted := _merged(store, edit, now)) is None:
        return None
    if now.version:
        store.write_blob(now.content)
    if wanted:
        store.blob_path(wanted.blob).stat()  # Better to fail now than halfway.
    private = now.permissions is not None and not now.permissions & 0o077
    return Edit(edit.path, now.version, wanted, private)


def _merged(store: Store, edit: Edit, now: _File) -> Version | None:
    """Take an edit out of a text that has had others since, if they are in other lines."""
    old, new, current = edit.old, edit.new, now.version
    if not (old and new and current) or _LINK in (old.mode, new.mode, current.mode):
        return None
    mode = old.mode if current.mode == new.mode else current.mode
    if new.blob in (old.blob, current.blob):
        return Version(mode, old.blob if new.blob == current.blob else current.blob)
    texts = {"now": now.content, "new": store.read_blob(new.blob), "old": store.read_blob(old.blob)}
    try:
        for name, text in texts.items():
            (store.path / name).write_bytes(text)
        return Version(mode, store.write_blob(store.git().run("merge-file", "-p", *texts)))
    except GitFailed as exc:
        if exc.exit_code is None:
            raise
        return None
    finally:
        for name in texts:
            (store.path / name).unlink(missing_ok=True)


def _in_the_way(store: Store, path: str, going: Container[str]) -> Iterator[str]:
    """Yield the files that stay, and that lie where a new file or one of its folders must go."""
    for step in reversed(list(lineage(path))):
        if (full := store.folder / step).is_symlink() or not full.is_dir():
            if os.path.lexists(full) and step not in going:
                yield step
            return
    for folder, folders, files in os.walk(store.folder / path):
        links = [name for name in folders if os.path.islink(f"{folder}/{name}")]  # noqa: PTH114
        inside = (os.path.relpath(f"{folder}/{name}", store.folder) for name in (*files, *links))
        yield from (found for found in inside if found not in going)


@contextmanager
def _parent_of(store: Store, path: str, *, create: bool = False) -> Iterator[Folder]:
    with ExitStack() as opened:
        folder = opened.enter_context(open_folder(store.folder, as_runtime=False))
        for name in PurePath(path).parent.parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder.descriptor)
            folder = opened.enter_context(folder.folder(name))
        yield folder


def _read(store: Store, path: str) -> _File:
    name = PurePath(path).name
    with suppress(FileNotFoundError, NotADirectoryError), _parent_of(store, path) as parent:
        mode = parent.status(name).st_mode
        if stat.S_ISLNK(mode):
            target = os.fsencode(parent.read_link(name))
            return _File(Version(_LINK, blob_id(target)), target)
        if not stat.S_ISDIR(mode):
            content = parent.read(name, MAX_FILE_BYTES)
            kind = _PROGRAM if mode & stat.S_IXUSR else _PLAIN
            return _File(Version(kind, blob_id(content)), content, mode & 0o777)
    return _File()


def _write(
    store: Store, path: str, version: Version, draft: str, allowed: int, permissions: int | None
) -> None:
    """Replace a file. It keeps the `permissions` that it has, as far as they are `allowed`."""
    content, name = store.read_blob(version.blob), PurePath(path).name
    with _parent_of(store, path, create=True) as parent:
        here = parent.descriptor
        if version.mode == _LINK:
            os.symlink(content, draft, dir_fd=here)
        else:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(os.open(draft, flags, allowed, dir_fd=here), "wb") as file:
                if permissions is not None:
                    os.fchmod(file.fileno(), (permissions | (permissions & 0o444) >> 2) & allowed)
                file.write(content)
        with suppress(FileNotFoundError, NotADirectoryError):
            _remove_empty(parent, name)
        os.replace(draft, name, src_dir_fd=here, dst_dir_fd=here)


def _remove_empty(parent: Folder, name: str) -> None:
    """Remove a folder that holds nothing but folders."""
    with parent.folder(name) as folder, folder.entries() as entries:
        for inner in [entry.name for entry in entries]:
            _remove_empty(folder, inner)
    os.rmdir(name, dir_fd=parent.descriptor)


def _delete(store: Store, path: str) -> None:
    file, *folders = lineage(path)
    with _parent_of(store, file) as parent:
        parent.remove(PurePath(file).name)
    with suppress(OSError):  # As git does, remove the folders that this leaves empty.
        for folder in folders:
            with _parent_of(store, folder) as parent:
                os.rmdir(PurePath(folder).name, dir_fd=parent.descriptor)
