"""`meshkit backup`, `restore`, `move`, `reset-key` and `doctor`, which need no running host."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from meshkit_host._base.settings import Settings
from meshkit_host._operations import backups, moving
from meshkit_host._operations.doctor import examine
from meshkit_host._operations.lost_key import give_up_secrets
from meshkit_host.cli._database import DatabaseOption
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import YesOption, confirm
from meshkit_host.cli._safety import safe_line

_STYLES = {"ok": None, "warning": "yellow", "problem": "red"}


def backup(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")],
    database: DatabaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the records, the journal and the home's files. A host may be running."""
    # So that the unfinished copy is removed, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    manifest = backups.back_up(Settings(database=database), folder)
    for path in manifest.unreadable:
        note(f"Left out, since it can't be read: {safe_line(path)}")
    if as_json:
        print_json({"folder": folder, **manifest.model_dump()})
    else:
        print_text(f"Backed up {manifest.home} to {folder}")


def restore(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="From `meshkit backup`.")],
    database: DatabaseOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a backup into an empty MONAD_HOME, and on PostgreSQL an empty database."""
    settings = Settings(database=database)
    manifest = backups.restore(settings, folder)
    if manifest.home != str(settings.home.resolve()):
        note(
            f"The home was {manifest.home}. A member that worked in a folder inside it "
            "may have to be launched with --fresh."
        )
    if as_json:
        print_json({"folder": folder, **manifest.model_dump()})
    else:
        print_text(f"Restored {settings.home} as it was at {manifest.taken_at}")


def move(database: DatabaseOption = None, as_json: JsonOption = False) -> None:
    """Move the records and the journal from SQLite to an empty PostgreSQL database."""
    if not database:
        raise UsageError("name the database in MESHKIT_DATABASE, or with --database")
    aside = moving.move(Settings().home, database)
    if as_json:
        print_json({"oldFiles": aside})
    else:
        print_text(f"Moved. Start the host with the same database. The old files are in {aside}")


def reset_key(
    database: DatabaseOption = None, yes: YesOption = False, as_json: JsonOption = False
) -> None:
    """Drop agents' secrets and webhook channels, if secrets.key is lost for good."""
    lost = "all webhook channels, and all agents' variables, arguments and MCP servers"
    confirm(f"removes {lost} for good", yes=yes)
    disabled = give_up_secrets(Settings(database=database))
    if as_json:
        print_json({"disabled": disabled})
        return
    for name in disabled:
        print_text(f"Disabled {safe_line(name)}: set its secrets again, then enable it")
    print_text("The next host to start makes a new key")


def doctor(database: DatabaseOption = None, as_json: JsonOption = False) -> None:
    """Check the home, the host, the database, the audit and each agent. It changes nothing."""
    problems = 0
    for finding in examine(Settings(database=database)):
        problems += finding.state == "problem"
        if as_json:
            print_json(finding)
            continue
        line = safe_line(f"{finding.subject}: {finding.detail}")
        print_text(f"{finding.state:<8} {line}", style=_STYLES[finding.state])
        if finding.remedy:
            print_text(f"{'':<8} remedy: {safe_line(finding.remedy)}")
    if problems:
        raise CommandError(f"{problems} problem{'s' * (problems != 1)} found")
