"""A home on a small file system of its own, which fills up."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from meshkit_host._base.settings import MIB, Settings
from tests.host.hosting import in_process, require_sqlite
from tests.host.teams import Team
from tests.support import require, wait_until


class Disk:
    """`wrapper` runs a command where it is mounted, and `path` reaches it from outside."""

    def __init__(self, holder, home):
        self.wrapper = ["nsenter", f"--target={holder}", "-U", "-m", "--preserve-credentials"]
        self.path = Path(f"/proc/{holder}/root{home}")

    def fill(self):
        full = pytest.raises(OSError, match=rf"Errno {errno.ENOSPC}\b")
        with full, (self.path / "filler").open("ab") as filler:
            filler.write(bytes(self.free + MIB))

    @property
    def free(self):
        return shutil.disk_usage(self.path).free

    def size_of(self, pattern):
        return sum(file.stat().st_size for file in self.path.glob(pattern))


@pytest.fixture
def disk(home, monkeypatch):
    require_sqlite("the records must be on the home's disk")
    monkeypatch.setenv("MESHKIT_TOKEN", "sesame")
    home.mkdir()
    mount = 'mount -t tmpfs -o size=64m,mode=700 tmpfs "$0" && echo mounted && cat'
    command = ["unshare", "-Urm", "sh", "-c", mount, home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        require(holder.stdout.readline(), "no tmpfs can be mounted here")
        yield Disk(holder.pid, home)


@pytest.mark.slow
def test_a_stopped_host_starts_and_clean_up_gives_room_back(disk, home):
    with in_process(home, wrapper=disk.wrapper) as api:
        team = Team(api)
        ada = team.add("ada")
        for _ in range(6):
            team.say(f"[[think {os.urandom(45_000).hex()}]] [[say Done]]")
        api.process.terminate()
        assert api.process.wait() == 0
    journal = disk.size_of("journal.db*")
    disk.fill()

    doctor = [*disk.wrapper, sys.executable, "-m", "meshkit_host.cli", "doctor"]
    environment = os.environ | {"MONAD_HOME": str(home)}
    advice = subprocess.run(doctor, env=environment, capture_output=True, text=True).stdout
    assert "meshkit clean-up" in advice and "restore" not in advice

    with in_process(home, wrapper=disk.wrapper) as api:
        team = team.on(api)
        disk.fill()
        upload = {"text": "", "attachments": [{"name": "menu", "text": "rooibos"}]}
        assert "No space left" in api.post(f"{team.path}/messages", json=upload).json()["error"]

        cleaned = api.ok("POST", "/v1/mesh/clean-up", {"outputDays": 0, "dryRun": False})
        assert [item["id"] for item in cleaned["removed"]] == [team.runtime(ada).id]
        assert disk.size_of("journal.db*") < journal / 4
        assert team.say("[[say Again]]") == ["Again"]

        (disk.path / "filler").unlink()
        wait_until(lambda: disk.size_of("reserve") == Settings.reserve)
        disk.fill()
        api.ok("DELETE", team.path)
