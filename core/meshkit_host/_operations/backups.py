"""Backups. One is a folder, of the same form whichever database it came from or goes to."""

import hashlib
import importlib.metadata
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from meshkit import InvalidOption, LaunchError
from meshkit.wire import URL_FILE, Model, now
from meshkit_host._base import home as _home
from meshkit_host._base.errors import StoreError
from meshkit_host._base.reserve import TO_OPEN, make_room
from meshkit_host._base.settings import Settings
from meshkit_host._operations.home_files import Copied, copy_files
from meshkit_host._rules.teams.folders import remove_folder
from meshkit_host._store import contents, snapshots
from meshkit_host._store.database import Database
from meshkit_host._store.opening import open_database, require_whole

MANIFEST = "backup.json"
_HOME = "home"
_CONTENTS = _home.CONTENTS_FOLDER
_DRAFT = ".meshkit-partial"
_NOT_CONTENT = {_home.LOCK_FILE, _home.CONTENTS_LOCK_FILE, _home.RESTORING_FILE, "lost+found"}
_PASSING = {*_NOT_CONTENT, _home.RESERVE_FILE, _home.MARKS_FOLDER, _home.REPOSITORY_LOCKS_FOLDER}


class Manifest(Model):
    format: Literal[1] = 1
    version: str
    taken_at: str
    home: str
    sha256: dict[str, str]
    """Of the records and the journal."""
    files: int
    unreadable: list[str]


def back_up(settings: Settings, folder: Path) -> Manifest:
    """Copy all that a host keeps into a new folder, which appears whole or not at all."""
    home = settings.home.resolve()
    if os.path.lexists(folder):
        raise InvalidOption(f"{folder} exists; name a new folder")
    if folder.resolve().is_relative_to(home):
        raise InvalidOption(f"{folder} is inside the home; name a folder outside {home}")
    if not home.is_dir():
        raise InvalidOption(f"there is no folder {home}; set MONAD_HOME to the host's home")
    require_whole(home)
    folder.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder.parent)
    make_room(home, TO_OPEN)
    with _draft_of(folder) as draft:
        taken_at = now()
        (draft / _HOME).mkdir(mode=0o700)
        # The files come second, so that whatever the records name is among them.
        with contents.kept(home):
            _copy_stores(settings, draft)
            attached = _copy_contents(home, draft)
        copied = copy_files(
            home, draft / _HOME, skip=lambda name: _is_left_out(name) or name == _CONTENTS
        )
        manifest = Manifest(
            version=importlib.metadata.version("meshkit"),
            taken_at=taken_at,
            home=_printable(str(home)),
            sha256={name: _sha256(draft / name) for name in snapshots.FILES},
            files=copied.files + attached.files,
            unreadable=[*map(_printable, copied.unreadable + attached.unreadable)],
        )
        for name in snapshots.FILES:
            _home.flush(draft / name)
        _home.write_private(draft / MANIFEST, manifest.model_dump_json(indent=2))
        draft.rename(folder)
    _home.flush(folder.parent)
    return manifest


def restore(settings: Settings, folder: Path) -> Manifest:
    """Put a backup into an empty home and an empty database. If it fails, both are empty again.

    One that is interrupted leaves a mark, which keeps hosts out and lets the next start over.
    """
    manifest, home = _read_manifest(folder), settings.home
    with _home.hold(home):
        again = (mark := home / _home.RESTORING_FILE).exists()
        if _content_of(home) and not again:
            raise InvalidOption(
                f"{home} isn't empty, and a restore never overwrites; move it aside first"
            )
        if folder.resolve().is_relative_to(home.resolve()):
            raise InvalidOption(f"{folder} is inside the home; move it out of {home}")
        mark.touch(mode=0o600)
        _home.flush(home)
        try:
            _empty(home)
            _fill(settings, folder, manifest)
        except Exception:
            _empty(home)
            if not again:
                mark.unlink()
            raise
        _home.flush(home)
        mark.unlink()
        _home.flush(home)
    return manifest


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """Give an empty folder to rename to this one. It lies in a hidden one, locked meanwhile."""
    outer = Path(tempfile.mkdtemp(prefix=f".{folder.name}.", suffix=_DRAFT, dir=folder.parent))
    try:
        with _home.hold(outer):
            (draft := outer / "draft").mkdir(mode=0o700)
            yield draft
    finally:
        remove_folder(outer)


def _remove_abandoned_drafts(parent: Path) -> None:
    """Remove what killed backups left here, since it holds the token and the key."""
    for draft in list(parent.glob(f".*{_DRAFT}/draft")):
        with suppress(LaunchError), _home.hold(draft.parent):  # Unless it is being written.
            remove_folder(draft.parent)


def _fill(settings: Settings, folder: Path, manifest: Manifest) -> None:
    for name in snapshots.FILES:
        if not (folder / name).is_file() or _sha256(folder / name) != manifest.sha256.get(name):
            raise StoreError(f"{folder / name} has changed since the backup; use another backup")
    settings.home.chmod(0o700)
    copied = copy_files(folder / _HOME, settings.home, skip=_is_left_out)
    if copied.unreadable or copied.files < manifest.files:
        raise StoreError(
            f"only {copied.files} of the {manifest.files} files in {folder / _HOME} "
            "can be read; check their owner, or use another backup"
        )
    if damaged := _damaged_contents(folder):
        raise StoreError(f"{damaged[0]} has changed since the backup; use another backup")
    _restore_stores(settings, folder)


def _empty(home: Path) -> None:
    for path in _content_of(home):
        remove_folder(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _copy_stores(settings: Settings, folder: Path) -> None:
    """Copy the records and the journal. Nothing is migrated, so they suit the meshkit in use."""
    with snapshots.failing_as("copy"):
        if settings.database:
            from meshkit_host._store.transfer import copy_out

            with closing(open_database(settings)) as database:
                copy_out(database, folder)
        else:
            snapshots.copy_from_files(settings.home, folder)
        snapshots.consolidate(folder)


def _copy_contents(home: Path, folder: Path) -> Copied:
    """Copy the contents of the attachments in the folder's records, and no others."""
    named, target = snapshots.contents_named(folder), folder / _HOME / _CONTENTS
    target.mkdir(mode=0o700)
    if (home / _CONTENTS).is_dir():
        copy_files(home / _CONTENTS, target, skip=lambda name: name not in named)
    for file in _damaged_contents(folder):
        file.unlink()
    missing = named - {file.name for file in target.iterdir()}
    return Copied(len(named - missing), [f"{_CONTENTS}/{name}" for name in sorted(missing)])


def _damaged_contents(backup: Path) -> list[Path]:
    files = filter(Path.is_file, backup.joinpath(_HOME, _CONTENTS).glob("[0-9a-f]" * 64))
    return sorted(file for file in files if _sha256(file) != file.name)


def _restore_stores(settings: Settings, folder: Path) -> None:
    if settings.database:
        from meshkit_host._store.transfer import copy_in

        with closing(Database(settings.database)) as database, snapshots.failing_as("restore"):
            copy_in(folder, database)
        return
    for name in snapshots.FILES:
        (settings.home / name).touch(mode=0o600)
        _home.flush(shutil.copyfile(folder / name, settings.home / name))


def _read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InvalidOption(f"{folder} is no backup: it has no {MANIFEST}") from None
    except ValidationError:
        raise InvalidOption(f"{folder / MANIFEST} is damaged, or from a newer meshkit") from None


def _is_left_out(name: str) -> bool:
    """Return whether a name is a store's file, or only means something to a running host."""
    return name.startswith((*snapshots.FILES, URL_FILE, _home.MOVED_FOLDER)) or name in _PASSING


def _content_of(home: Path) -> list[Path]:
    return [path for path in home.iterdir() if path.name not in _NOT_CONTENT]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
