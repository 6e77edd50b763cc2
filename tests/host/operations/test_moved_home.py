"""After the home has moved, everything works, or `doctor` names what doesn't."""

import shutil

import pytest

from meshkit.client import SyncClient
from meshkit_host import Settings
from meshkit_host._operations.doctor import examine
from tests.host.hosting import in_thread, migrated
from tests.host.teams import Team
from tests.postgres import HOMES
from tests.support import require_sandbox


def findings(home, database):
    found = examine(Settings(home=home, database=database))
    return [f"{one.state}: {one.detail}; {one.remedy}" for one in found if one.subject == "folders"]


@pytest.mark.slow
def test_only_a_conversation_that_began_inside_the_home_needs_fresh(home, tmp_path):
    require_sandbox()  # Only there does a member keep its conversations in the home.
    database, new = HOMES.url(home), tmp_path / "new"
    with in_thread(migrated(home)) as api:
        inside, outside = Team(api, title="inside"), Team(api, cwd=str(api.workspace))
        ada = inside.add("ada", agent={"sandbox": "auto", "instructions": "Be brief."})
        outside.add("bob", agent={"sandbox": "auto", "instructions": "Be brief."})
        inside.say("[[run echo kept > menu]]")
        outside.say("[[think rooibos]]", attachments=[{"name": "menu", "text": "tea"}])
        old = inside.runtime(ada).view()["workingPath"]
    assert findings(home, database) == []

    shutil.copytree(home, new, symlinks=True)
    began = f"in the session 'inside', the conversation of ada began in {old}"
    (copied,) = findings(new, database)
    assert copied.startswith(f"warning: {began}, and still works there")
    shutil.rmtree(home)
    (moved,) = findings(new, database)
    assert moved.startswith(f"problem: {began}, which is gone") and "--fresh" in moved

    with in_thread(new, database=database) as api, SyncClient(api.url, token=api.token) as client:
        inside, outside = inside.on(api), outside.on(api)
        assert outside.say("[[recall rooibos]]") == ["remembered"]
        (menu,) = client.attachments.list(outside.id)
        assert client.attachments.read(outside.id, menu.id) == b"tea"

        (failed,) = inside.settle(inside.post("[[say Hello]]"))["deliveries"]
        assert f"{old}, which is gone" in failed["errorSummary"]
        assert "launch it with Fresh" in failed["errorSummary"]
        client.launches.fresh(inside.id, ada)
        inside.say("[[run cp menu copy]]")
        assert (inside.folder / "sessions" / inside.id / "copy").read_text() == "kept\n"
    assert findings(new, database) == []


def test_a_sessions_folder_that_is_gone_is_named_until_it_is_archived(api, home):
    team = Team(api, cwd=str(api.workspace))
    api.workspace.rmdir()
    (gone,) = findings(home, HOMES.url(home))
    assert gone.startswith(f"problem: the session 'work' works in {api.workspace}, which is gone")
    api.ok("PATCH", team.path, {"archived": True})
    assert findings(home, HOMES.url(home)) == []
