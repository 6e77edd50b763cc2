"""A member sees no other project's folder."""

import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

from meshkit_host._rules.runtimes.other_projects import shows_any
from meshkit_host._running import supervisor
from tests.core.system.homes import write
from tests.host.teams import Team, new_project
from tests.support import require_sandbox, wait_until


def project_in(api, folder):
    write(folder / "file", folder.name)
    subprocess.run(["git", "init", "-q", folder], check=True)
    return new_project(api, cwd=str(folder))


@pytest.mark.parametrize("place", ["~", "/tmp", "/var/tmp"])
def test_a_member_reads_its_own_project_and_no_earlier_or_later_one(api, place):
    require_sandbox()
    with tempfile.TemporaryDirectory(dir=Path(place).expanduser()) as base:

        def project(name):
            return new_project(api, cwd=str(write(Path(base, name, "file"), name).parent))

        project("earlier")
        team = Team(api, project("own"))
        team.add("ada", agent={"sandbox": "require"})
        team.say("[[say started]]")
        project("later")
        team.say(f"[[run cat {base}/*/file > seen]]")
        assert Path(base, "own/seen").read_text() == "own"


def test_a_project_added_inside_a_members_own_is_hidden_from_its_next_turn_on(api, tmp_path):
    require_sandbox()
    own = tmp_path / "own"

    def sandbox_and_files():
        team.say("[[run cat file */file > read; cut -d' ' -f22 /proc/1/stat > started]]")
        return (own / "started").read_text(), (own / "read").read_text()

    team = Team(api, project_in(api, own))
    team.add("ada", agent={"sandbox": "require"})
    started, _ = sandbox_and_files()
    project_in(api, tmp_path / "beside")
    assert sandbox_and_files() == (started, "own")
    project_in(api, own / "inside")
    restarted, read = sandbox_and_files()
    assert (restarted != started, read) == (True, "own")
    assert sandbox_and_files() == (restarted, "own")


def test_a_project_added_while_the_others_are_being_looked_at_is_hidden_too(
    api, tmp_path, monkeypatch
):
    require_sandbox()
    own, looking, added = tmp_path / "own", threading.Event(), threading.Event()

    def slowly(*arguments):
        looking.set()
        added.wait(30)
        return shows_any(*arguments)

    team = Team(api, project_in(api, own))
    team.add("ada", agent={"sandbox": "require"})
    team.say("[[say started]]")
    monkeypatch.setattr(supervisor, "shows_any", slowly)
    project_in(api, tmp_path / "beside")
    message = team.post("[[run cat file */file > read]]")
    assert looking.wait(30)
    project_in(api, own / "inside")
    added.set()
    wait_until(lambda: team.fan_out(message)["settled"])
    assert (own / "read").read_text() == "own"
