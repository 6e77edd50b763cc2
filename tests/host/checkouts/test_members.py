"""Members in their own checkouts, and read-only ones, in the sandbox."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from meshkit_host._checkouts import marks
from meshkit_host._checkouts.repository import require_repository
from tests.host.checkouts.repositories import commit, contents, git, write
from tests.host.hosting import refusal
from tests.host.teams import Team
from tests.host.tools.members import Member
from tests.support import require_sandbox, wait_until


def add(team, name, **choice):
    require_sandbox()
    team.api.add_agent(name, "demo", {"approvals": "all", "sandbox": "auto"})
    joined = team.api.ok("POST", f"{team.path}/members", {"name": name, **choice})
    return Member(team, joined["member"]["id"])


def run(member, command):
    """Have the member run a command, and return what it printed."""
    member.team.say(f"[[run ({command}) 2>&1; true]]", to=[member.id])
    events = member.team.runtime(member.id).history()
    return [event for event in events if event["kind"] == "tool-result"][-1].get("text", "")


def status(member):
    members = member.team.api.ok("GET", f"{member.team.path}/status")["members"]
    (found,) = (one for one in members if one["id"] == member.id)
    return [found[name] for name in ("folder", "branch", "checkout", "readOnly")]


def clone_of(member):
    return member.team.folder / "checkouts" / member.team.id / member.id


def merge(member):
    return member.team.api.post(f"{member.team.path}/members/{member.id}/merge")


def test_a_member_commits_as_itself_and_cannot_touch_the_users_repository(team, shop):
    write(shop, {"cart.py": "uncommitted\n"})
    ada, before = add(team, "ada"), contents(shop, with_git=True)
    assert status(ada) == [str(clone_of(ada)), "meshkit/work/ada", "own", False]

    said = run(
        ada,
        f"echo x > {shop}/cart.py; git -C {shop} branch other; git push {shop}/.git HEAD:other;"
        "git push; chmod -R u+w .git/objects; echo new > new.py; git add .; git commit -qm New;"
        "git switch -qc side; git log -1 --format=%an/%cn",
    )

    assert said.splitlines()[-1] == "ada/ada"
    assert contents(shop, with_git=True) == before
    assert {path.stat().st_nlink for path in shop.glob(".git/objects/??/*")} == {1}
    assert status(ada)[1] == "side"
    assert merge(ada).json()["files"] == ["new.py"]
    assert (shop / "cart.py").read_text() == "uncommitted\n"
    assert "The work of ada was merged into main" in team.messages()[-1]["text"]
    records = team.api.ok("GET", f"{team.path}/audit")["records"]
    (merged,) = (record for record in records if record["operation"] == "checkout.merge")
    assert merged["details"]["commit"] == git(shop, "rev-parse", "HEAD")


def test_a_member_takes_up_the_sessions_work_and_a_colleagues(team, shop):
    ada = add(team, "ada").start()
    bob = add(team, "bob")
    write(clone_of(bob), {"bobs.py": "uncommitted\n"})
    git(shop, "switch", "-qc", "release")
    commit(shop, {"newer.py": "the user's\n"})
    take_up = ada.call("colleague_checkout", member="bob")["takeUp"]

    said = run(
        ada,
        f"git pull -q; git diff --stat session; {take_up} -q; cat newer.py bobs.py;"
        f"echo changed > bobs.py; rm {clone_of(bob)}/bobs.py",
    )

    assert said.splitlines()[:2] == ["the user's", "uncommitted"]
    assert "Read-only file system" in said
    assert [merge(member).json()["branch"] for member in (bob, ada)] == ["release", "release"]
    assert (shop / "bobs.py").read_text() == "changed\n"


def test_a_session_in_a_subfolder_works_in_that_of_the_clone(api, shop, tmp_path):
    team = Team(api, cwd=str(shop / "lib"))
    ada = add(team, "ada", checkout="own")
    assert run(ada, "cat tax.py; echo 21 > tax.py; echo Lib > ../README.md") == "20\n"
    assert team.api.ok("GET", f"{team.path}/status")["warnings"] == []
    assert merge(ada).json()["files"] == ["README.md", "lib/tax.py"]

    team.runtime(ada.id).post("/stop")
    (clone_of(ada) / "lib").rename(clone_of(ada) / "moved")
    (clone_of(ada) / "lib").symlink_to(tmp_path)
    assert "leaves the checkout" in team.say("@ada hello")[0]


def test_a_read_only_member_runs_commands_and_changes_nothing(team, shop):
    ada = add(team, "ada", readOnly=True)
    team.api.add_agent("ada", "demo", {"approvals": "all", "roots": [str(shop / "lib")]})
    before = contents(shop, with_git=True)
    assert status(ada) == [str(shop), "main", "shared", True]

    said = run(
        ada,
        'git log --format=%s; cp lib/tax.py "$MONAD_RUNTIME_WORKSPACE"; echo x > cart.py;'
        "rm lib/tax.py; touch new; git branch other",
    )

    assert said.startswith("Open the shop\n")
    assert said.count("Read-only file system") == 4
    assert (ada.private / "tax.py").exists()
    assert contents(shop, with_git=True) == before
    assert "is read-only" in merge(ada).json()["error"]


def test_making_a_running_member_read_only_holds_at_once(api):
    ada = add(team := Team(api), "ada")
    assert run(ada, "touch first") == ""
    api.ok("PUT", f"{team.path}/members/{ada.id}", {"readOnly": True})
    team.bind(ada.id)  # With no choice, the last one stays.
    assert "Read-only file system" in run(ada, "touch second")
    assert [path.name for path in ada.session.iterdir()] == ["first"]


@pytest.mark.parametrize("busy", ["ada", "bob"])
def test_no_merge_begins_while_a_turn_can_change_either_side(api, team, shop, busy):
    ada = add(team, "ada")
    member = ada if busy == "ada" else add(Team(api, team.project, cwd=str(shop / "lib")), busy)
    member.team.post('[[run touch "$MONAD_SESSION_WORKSPACE/begun"]] [[slow 3000]]')
    wait_until((member.session / "begun").exists)
    assert refusal(merge(ada)) == (409, "MEMBER_BUSY")


def test_a_member_that_runs_in_the_users_folder_holds_up_no_clone_and_no_merge(team):
    add(team, "bob", checkout="shared").start()
    write(clone_of(ada := add(team, "ada")), {"new.py": "merged\n"})
    assert merge(ada).json()["files"] == ["new.py"]


def test_a_turn_that_is_due_during_a_merge_sees_all_of_it(api, team, shop, monkeypatch):
    ada = add(team, "ada").start()
    bob = add(team, "bob", checkout="shared").start()
    write(clone_of(ada), {"new.py": "merged\n"})
    with ThreadPoolExecutor() as threads, require_repository(shop, api.home).held():
        merged = threads.submit(merge, ada)
        audit = f"{team.path}/audit"
        wait_until(lambda: "checkout.merge-request" in api.get(audit).text)
        monkeypatch.setattr(marks, "overlap", looks := mock.Mock(wraps=marks.overlap))
        said = threads.submit(run, bob, "cat new.py")
        wait_until(lambda: looks.called)
        runtime = team.runtime(bob.id)
        inputs = api.ok("GET", f"{runtime.path}/inputs", **runtime.scope)["inputs"]
        assert "sent" not in [one["state"] for one in inputs]
    assert merged.result().json()["files"] == ["new.py"]
    assert said.result().strip() == "merged"


def test_the_mark_of_a_merge_whose_host_died_holds_up_no_turn(api, team, shop):
    (api.home / "merging").mkdir()
    (mark := api.home / "merging/left").write_text(str(shop))
    assert run(add(team, "bob", checkout="shared"), "echo on").strip() == "on"
    assert not mark.exists()


@pytest.mark.parametrize("commits", [None, 0])
def test_a_folder_with_nothing_to_clone_is_refused_before_anything_is_made(api, tmp_path, commits):
    (folder := tmp_path / "plain").mkdir()
    if commits == 0:
        git(folder, "init", "-q")
    team, own = Team(api, cwd=str(folder)), {"checkout": "own"}
    joined = api.post(f"{team.path}/members", json={"name": api.add_agent(), **own})
    sessions = f"/v1/projects/{team.project}/sessions"
    created = api.post(sessions, json={"title": "b", "cwd": str(folder), **own})

    assert refusal(joined) == refusal(created) == (409, "NO_REPOSITORY")
    assert api.ok("GET", f"{team.path}/project-roster")["members"] == []
    assert api.ok("GET", sessions)["total"] == 1


@pytest.mark.slow
def test_unmerged_work_is_warned_of_and_kept_from_the_clean_up(api, team):
    ada, bob = add(team, "ada"), add(team, "bob")
    write(clone_of(ada), {"draft.py": "1\n"})
    write(clone_of(bob), {"cart.py": "1\n"})
    git(clone_of(bob), "stash", "-q")
    adas, bobs = (
        "ada has work that isn't merged, in draft.py",
        "bob has work that isn't merged, in the branch stash",
    )

    assert api.ok("DELETE", f"{team.path}/members/{ada.id}")["warnings"] == [adas]
    api.ok("PATCH", team.path, {"archived": True})
    (kept,) = api.ok("POST", "/v1/mesh/clean-up", {"archivedDays": 0, "dryRun": False})["kept"]
    assert kept["keptBecause"] == adas
    assert merge(ada).json()["files"] == ["draft.py"]
    assert api.ok("DELETE", team.path)["warnings"] == [bobs]
    assert api.ok("POST", f"{team.path}/undo-delete")["undone"]
    assert api.ok("DELETE", f"/v1/workplace/projects/{team.project}")["warnings"] == [bobs]
    wait_until(lambda: not clone_of(bob).exists())
