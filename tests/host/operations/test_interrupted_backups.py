"""A backup or a restore whose process is ended on the way."""

import signal
import subprocess
import sys

import pytest

import meshkit as mk
from meshkit_host import Settings
from meshkit_host._operations.backups import back_up, restore
from meshkit_host._operations.doctor import examine
from tests.host.hosting import in_thread

# Runs a command, which stands still once it has copied the home's files.
HALTING = """
import sys
from meshkit_host._operations import backups
from meshkit_host.cli import main

def copy_and_halt(*arguments, copy=backups.copy_files, **options):
    copy(*arguments, **options)
    print("halted", flush=True)
    sys.stdin.read()

backups.copy_files = copy_and_halt
main()
"""


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("MONAD_HOME", str(tmp_path / "home"))
    with in_thread(tmp_path / "home", database=None) as api:
        api.new_session()
    return Settings(home=tmp_path / "home", database=None)


def halted(*arguments):
    command = [sys.executable, "-c", HALTING, *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"halted\n"
    return process


def test_an_unfinished_restore_is_refused_until_it_is_run_again(settings, tmp_path):
    back_up(settings, backup := tmp_path / "backup")
    settings.home.rename(tmp_path / "lost")
    with halted("restore", backup) as process:
        process.kill()
    with pytest.raises(mk.InvalidOption, match="didn't finish"), in_thread(settings.home):
        pass
    with pytest.raises(mk.InvalidOption, match="didn't finish"):
        back_up(settings, tmp_path / "empty")
    (problem,) = (finding for finding in examine(settings) if finding.state == "problem")
    assert problem.remedy == "run `meshkit restore` again"

    restore(settings, backup)
    with in_thread(settings.home, database=None) as api:
        assert len(api.ok("GET", "/v1/sessions")["sessions"]) == 1


def test_a_terminated_backup_leaves_nothing(settings, tmp_path):
    with halted("backup", tmp_path / "backups/monday") as process:
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not [*(tmp_path / "backups").iterdir()]


def test_the_next_backup_removes_what_a_killed_one_left_but_not_a_running_ones(settings, tmp_path):
    backups = tmp_path / "backups"
    with halted("backup", backups / "monday") as process:
        back_up(settings, backups / "tuesday")
        assert len([*backups.rglob("secrets.key")]) == 2
        process.kill()
    back_up(settings, backups / "wednesday")
    assert sorted(path.name for path in backups.iterdir()) == ["tuesday", "wednesday"]
