import shutil
from pathlib import Path

import pytest

from tests.host.teams import Team
from tests.support import require_sandbox

SHOW = "[[run env | grep '^MONAD_.*_WORKSPACE=' > variables]]"
CONFINED = {"sandbox": "require"}


@pytest.fixture
def team(api):
    return Team(api, cwd=str(api.workspace))


def variables(team):
    assert team.say(SHOW) == ["done"]
    lines = (team.api.workspace / "variables").read_text().splitlines()
    return {name: Path(value) for name, value in (line.split("=") for line in lines)}


def test_ids_name_the_scopes_and_exactly_those_four_are_granted(api, team):
    ada = team.add("ada")
    scopes = {
        "MONAD_SHARED_WORKSPACE": team.folder / "shared",
        "MONAD_AGENT_WORKSPACE": team.folder / "agents" / ada,
        "MONAD_SESSION_WORKSPACE": team.folder / "sessions" / team.id,
        "MONAD_RUNTIME_WORKSPACE": team.folder / "runtime" / team.id / ada,
    }
    assert variables(team) == scopes | {"MONAD_PROJECT_WORKSPACE": team.folder}
    runtime = team.runtime(ada).id
    launch = api.inside(lambda host: host.runtimes.get(runtime).process.launch)
    assert (launch.cwd, launch.roots) == (api.workspace, tuple(scopes.values()))


def test_a_new_name_or_runtime_changes_no_identity_and_no_path(api, team):
    ada = team.add("ada")
    api.add_agent("ada", "puppet")
    # A runtime that has completed no turn gives way when its agent changes provider.
    team.post("not a script")
    api.ok("GET", f"{team.path}/messages/{team.messages()[0]['id']}/fan-out", wait=20)
    (first := team.runtime(ada)).post("/stop")
    api.add_agent("ada", "demo", {"approvals": "all"})
    before = variables(team)
    assert team.runtime(ada).id != first.id
    assert first.request("POST", "/resume").status_code == 409

    team.change(ada, displayName="Grace Hopper")
    team.runtime(ada).post("/restart")
    assert variables(team) == before
    assert before["MONAD_AGENT_WORKSPACE"].name == ada
    assert team.say("@grace hopper [[say here]]") == ["here"]
    authors = [m["producer"] for m in team.messages() if m["role"] == "assistant"]
    assert {author["projectMemberId"] for author in authors} == {ada}
    assert {runtime["projectMemberId"] for runtime in team.runtimes()} == {ada}
    assert (authors[0]["agentDisplayName"], authors[-1]["agentDisplayName"]) == (
        "ada",
        "Grace Hopper",
    )


def test_a_member_shares_two_scopes_and_cannot_read_the_rest(api, team):
    require_sandbox()
    ada = team.add("ada", agent=CONFINED)
    write = (
        "for s in SHARED SESSION AGENT RUNTIME; do eval 'echo $s >$MONAD_'$s'_WORKSPACE/note'; done"
    )
    team.say(f"@ada [[run {write}]]")
    assert len(list(team.folder.rglob("note"))) == 4
    team.add("bob", agent=CONFINED)
    look = f"find {api.home} ~/.meshkit-demo -type f >seen; touch $MONAD_PROJECT_WORKSPACE/x"
    team.say(f"@bob [[run {look}]]")
    seen = (api.workspace / "seen").read_text()
    notes = {Path(line).parent for line in seen.splitlines() if line.endswith("/note")}
    assert notes == {team.folder / "shared", team.folder / "sessions" / team.id}
    conversation = team.runtime(ada).view()["providerSessionRef"]
    assert not [name for name in (conversation, "records.db", "operator.token") if name in seen]
    assert not (team.folder / "x").exists()

    team.runtime(ada).post("/stop")
    assert list((team.folder / "runtime" / team.id / ada).rglob(f"{conversation}*"))
    assert "SHARED SESSION" in team.prompts(ada)[0]


def test_a_lost_conversation_is_an_error_and_never_a_new_one(team, tmp_path):
    require_sandbox()
    ada = team.add("ada", agent=CONFINED)
    team.say("[[say hi]]")
    team.runtime(ada).post("/stop")
    shutil.rmtree(conversations := team.folder / "runtime" / team.id / ada / "conversations")
    assert "could not start" in team.say("hello")[0]
    shutil.rmtree(conversations)
    conversations.symlink_to(tmp_path)
    assert "replaced by a link" in team.say("hello")[0]
    assert len(team.runtimes()) == 1
