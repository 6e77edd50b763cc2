"""A project's folders. Only ids name them, so no rename or new runtime moves one."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from meshkit import LaunchError
from meshkit_host._rules.teams.bindings import BoundRow

MERGE_NOTE = "unfinished-merge.json"


def project_folder(home: Path, project_id: str) -> Path:
    return home.resolve() / "workplace" / project_id


def shared_folder(home: Path, project_id: str) -> Path:
    return project_folder(home, project_id) / "shared"


def session_folder(home: Path, project_id: str, session_id: str) -> Path:
    return project_folder(home, project_id) / "sessions" / session_id


def checkouts_folder(home: Path, project_id: str, session_id: str) -> Path:
    """Return the folder of the session's clones, which all its members can read."""
    return project_folder(home, project_id) / "checkouts" / session_id


def merge_notes(home: Path) -> dict[str, Path]:
    """Return the note of each session in which a merge is unfinished. This blocks."""
    return {note.parent.name: note for note in home.glob(f"workplace/*/checkouts/*/{MERGE_NOTE}")}


@dataclass(frozen=True)
class Scopes:
    """The folders of one member in one session."""

    project: Path
    """Holds the four others, and is never granted itself."""
    shared: Path
    agent: Path
    session: Path
    runtime: Path

    @property
    def roots(self) -> tuple[Path, ...]:
        return self.shared, self.agent, self.session, self.runtime

    @property
    def variables(self) -> dict[str, str]:
        return {f"MONAD_{name.upper()}_WORKSPACE": str(path) for name, path in vars(self).items()}

    @property
    def conversations(self) -> Path:
        return self.runtime / "conversations"

    def create(self) -> None:
        try:
            for folder in (*self.roots, self.conversations):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as exc:
            raise LaunchError(f"can't make {exc.filename}: {exc.strerror}") from exc
        # The member can write to its runtime scope, and a link would get it another's folder.
        if self.conversations.is_symlink():
            raise LaunchError(f"{self.conversations} has been replaced by a link; remove the link")


def scopes_of(
    home: Path, project_id: str, session_id: str, member_id: str, extra: str | None = None
) -> Scopes:
    project = project_folder(home, project_id)
    return Scopes(
        project=project,
        shared=shared_folder(home, project_id),
        agent=project / "agents" / member_id,
        session=session_folder(home, project_id, session_id),
        runtime=project / "runtime" / session_id / (f"{member_id}.{extra}" if extra else member_id),
    )


def shared_working_folder(home: Path, bound: BoundRow, session_cwd: str | None) -> str:
    """Return where a member works unless it has a clone: in its own `cwd`, or its session's."""
    default = session_folder(home, bound.project_id, bound.session_id)
    return bound.working_directory_override or session_cwd or str(default)


def remove_session_folders(home: Path, project_id: str, session_id: str) -> None:
    """Remove a session's folders from the home. This blocks."""
    remove_folder(session_folder(home, project_id, session_id))
    remove_folder(checkouts_folder(home, project_id, session_id))
    remove_folder(project_folder(home, project_id) / "runtime" / session_id)


def remove_project_folders(home: Path, project_id: str) -> None:
    """Remove a project's folders from the home. This blocks."""
    remove_folder(project_folder(home, project_id))


def remove_folder(folder: Path) -> None:
    """Remove a folder and all in it.

    Some tools, such as Go's, leave folders that their owner may not write to.
    """
    with suppress(OSError):
        if not folder.is_symlink():
            folder.chmod(0o700)
            for inner in folder.rglob("*"):
                if inner.is_dir() and not inner.is_symlink():
                    inner.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
