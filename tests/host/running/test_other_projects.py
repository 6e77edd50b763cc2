"""A member sees no other project's folder."""

import tempfile
from pathlib import Path

import pytest

from tests.core.system.homes import write
from tests.host.teams import Team, new_project
from tests.support import require_sandbox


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
