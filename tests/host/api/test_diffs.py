import shutil
import subprocess

import pytest

import meshkit as mk
from meshkit.client import AccessDenied, Conflict, NotFound, SyncClient
from meshkit_host import Settings
from meshkit_host._operations.backups import back_up, restore
from meshkit_host._rules.teams import sessions
from tests.core.system.snapshots.folders import GIT
from tests.host.hosting import in_process, in_thread, migrated, require_sqlite
from tests.host.teams import Team
from tests.support import require_sandbox, wait_until


@pytest.fixture
def file(api):
    (path := api.workspace / "file").write_text("mine\n")
    return path


@pytest.fixture
def team(api, file):
    return Team(api, cwd=str(api.workspace))


@pytest.fixture
def client(api):
    with SyncClient(api.url, token=api.token) as client:
        yield client


def audited(api, team):
    records = api.ok("GET", f"{team.path}/audit", limit=200)["records"]
    return [record for record in records if record["operation"].startswith("turn.")]


@pytest.mark.slow
def test_an_overwrite_is_noticed_shown_and_undone_and_the_member_is_told(api, team, client, file):
    ada, bob = team.add("ada"), team.add("bob")
    team.say("[[run echo ada >> file]]", to=[ada])

    replies = team.say("[[run echo bob > file]]", to=[bob])

    assert "bob overwrote ada's uncommitted change to 'file'" in replies[0]
    bobs, adas = client.diffs.turns(team.id)
    assert (adas.project_member_id, adas.overwrote, bobs.overwrote) == (ada, [], ["file"])
    assert [(own.name, own.changes) for own in client.diffs.get(team.id).members] == [
        ("ada", [mk.FileChange.between("file", "mine\n", "mine\nada\n")]),
        ("bob", [mk.FileChange.between("file", "mine\nada\n", "bob\n")]),
    ]
    assert client.diffs.get(team.id, turn=adas.turn_id) == client.diffs.get(team.id, ada)
    assert client.diffs.get(team.id, paths=["other", "another"]).members == []
    with pytest.raises(NotFound):
        client.diffs.get(team.id, bob, turn=adas.id)
    with pytest.raises(mk.UndoRefused, match="later work") as refused:
        client.diffs.undo(team.id, ada)
    assert refused.value.paths == ("file",)

    undo = client.diffs.undo(team.id, bob)

    assert (undo.undoes, file.read_text()) == (bobs.id, "mine\nada\n")
    assert client.diffs.get(team.id, bob).members == []
    with pytest.raises(Conflict, match="no changes to undo"):
        client.diffs.undo(team.id, bob)
    team.say("[[say ok]]", to=[bob])
    assert "A person undid bob's changes" in team.prompts(bob)[-1]
    client.diffs.undo(team.id, bob, turn=undo.id)
    assert file.read_text() == "bob\n"
    assert [(r["operation"], r["outcome"], r["actor"]["id"]) for r in audited(api, team)] == [
        *[("turn.change", "completed", "host")] * 2,
        ("turn.undo", "refused", "operator"),
        *[("turn.undo", "completed", "operator")] * 2,
    ]


def test_turns_overlap_across_sessions_and_are_undone_by_name(api, team, client, file, tmp_path):
    other = Team(api, team.project, cwd=str(api.workspace))
    ada, bob = team.add("ada"), other.add("bob")
    waiting = team.post(f"[[run rm file; until test -e {tmp_path}/go; do sleep 0.01; done]]")
    wait_until(lambda: not file.exists())
    other.say("[[run touch bobs]]")
    (tmp_path / "go").touch()
    team.settle(waiting)

    assert client.diffs.turns(other.id, bob)[0].overlapped
    with pytest.raises(mk.UndoRefused, match="overlapped"):
        client.diffs.undo(team.id, ada)
    client.diffs.undo(team.id, ada, paths=["file"])

    assert sorted(path.name for path in api.workspace.iterdir()) == ["bobs", "file"]


@pytest.mark.slow
def test_an_own_checkouts_diff_is_what_the_sessions_branch_lacks(api, team, client, file):
    require_sandbox()
    subprocess.run(
        f"git init -q; git add .; {GIT} commit -qm a", shell=True, cwd=file.parent, check=True
    )
    api.add_agent("ada", "demo", {"approvals": "all", "sandbox": "require"})
    ada = client.members.add(team.id, "ada", checkout="own").member.id
    team.say("[[run echo ada > file; git commit -qam work]]")
    team.say("[[run touch uncommitted]]")

    [own] = client.diffs.get(team.id).members
    assert [change.path for change in own.changes] == ["file", "uncommitted"]
    assert client.diffs.get(team.id, paths=["file"]).members[0].changes == own.changes[:1]
    client.diffs.undo(team.id, ada)
    client.diffs.undo(team.id, ada)
    assert client.diffs.get(team.id).members == []


@pytest.mark.slow
def test_a_reviewer_reads_a_colleagues_diff_page_by_page(team):
    team.add("ada")
    team.say("[[run seq 5000 > numbers]]")
    bob = team.add("bob")

    call = '[[call member_diff {"member": "ada", "offset": %d}]]'
    team.say(call % 0 + call % 20_000, to=[bob])

    history = team.runtime(bob).history()
    first, second = (event["text"] for event in history if event["kind"] == "tool-result")
    assert ("add numbers" in first, "nextOffset" in first, "+5000" in first) == (True, True, False)
    assert ("+5000" in second, "nextOffset" in second) == (True, False)


@pytest.mark.parametrize(("role", "reads"), [("viewer", False), ("coordinator", True)])
def test_reading_takes_a_contributor_and_undoing_an_owner(api, team, client, role, reads):
    ada = team.add("ada")
    token = client.access.issue_token(team.project, "guest", role=role).secret
    with SyncClient(api.url, token=token) as guest, pytest.raises(AccessDenied, match="undo"):
        guest.diffs.undo(team.id, ada)

    reply = api.get(f"{team.path}/diff", headers={"authorization": f"Bearer {token}"})
    assert reply.status_code == (200 if reads else 403)


def test_deleting_a_session_removes_its_snapshots(api, team, home, file, monkeypatch):
    team.add("ada")
    team.say("[[run echo its > file]]")
    monkeypatch.setattr(sessions, "UNDO_SECONDS", 0)

    api.ok("DELETE", team.path)

    wait_until(lambda: not list(home.glob("snapshots/*/[!.]*")))
    assert file.read_text() == "its\n"


@pytest.mark.slow
def test_a_turn_that_a_crash_cut_off_is_undone_on_a_restored_host(tmp_path):
    require_sqlite("a restore needs an empty database")
    home, restored = tmp_path / "home", tmp_path / "restored"
    with in_process(migrated(home)) as api:
        (file := api.workspace / "file").write_text("mine\n")
        team = Team(api, cwd=str(api.workspace))
        ada = team.add("ada")
        team.post("[[run rm file; sleep 600]]")
        wait_until(lambda: not file.exists())
        api.process.kill()
        api.process.wait()
    back_up(Settings(home=home), tmp_path / "backup")
    shutil.rmtree(home)
    restore(Settings(home=restored), tmp_path / "backup")

    with in_thread(restored) as api:
        api.ok("POST", f"{team.path}/diff/undo", {"projectMemberId": ada})

    assert file.read_text() == "mine\n"
