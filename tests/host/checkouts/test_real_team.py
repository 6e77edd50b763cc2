"""The real Claude Code and Codex change one repository at once, and a read-only Pi reviews both."""

import json

import pytest

from tests.adapters.real import Real
from tests.host.checkouts.real_members import add_real_agent, tell
from tests.host.checkouts.repositories import commit, contents, git, write
from tests.support import require_sandbox

pytestmark = pytest.mark.timeout(600)


def meet(me, other):
    """A command that ends only once the other member is in its own, so the turns must overlap."""
    there = '"$MONAD_SESSION_WORKSPACE"'
    return f"touch {there}/{me}; until test -e {there}/{other}; do sleep 0.1; done"


def test_two_work_at_once_one_reviews_and_the_operator_merges_and_undoes(
    api, team, shop, tmp_path, scripted_model
):
    require_sandbox()
    commit(shop, {"total.sh": "echo 7\n", "test.sh": 'test "$(sh total.sh)" = 12\n'})
    write(shop, {"README.md": "The user's draft\n"})
    before, members = contents(shop), []
    for provider in ("claude-code", "codex", "pi"):
        (folder := tmp_path / provider).mkdir()
        real = Real(provider, folder, scripted_model)
        members.append(add_real_agent(team, real, readOnly=provider == "pi"))
    claude, codex, pi = members
    clones = {member: team.folder / "checkouts" / team.id / member for member in (claude, codex)}
    untouched = contents(clones[codex])

    fix = "echo 'echo 12' > total.sh && git commit -qam 'Fix the total'"
    answers = tell(
        team,
        {
            claude: f"[[run {fix}; {meet('a', 'b')}]] [[say Fixed]]",
            codex: f"[[run echo 'echo 13' > total.sh; rm cart.py; {meet('b', 'a')}]] [[say Tried]]",
        },
    )
    assert answers == ["Fixed", "Tried"]

    diffs = (f"[[call member_diff {json.dumps({'member': member})} ]]" for member in clones)
    tests = "; ".join(f"(cd {at}; sh test.sh; echo $?; rm total.sh)" for at in clones.values())
    run = f'[[run ({tests}; rm total.sh) > "$MONAD_SESSION_WORKSPACE/results"; true]]'
    assert tell(team, {pi: f"{' '.join(diffs)} {run} [[say Reviewed]]"}) == ["Reviewed"]
    seen = json.dumps(scripted_model.requests[-1]["body"])
    assert "+echo 12" in seen
    assert "+echo 13" in seen
    assert seen.count("Read-only file system") == 3
    assert (team.folder / "sessions" / team.id / "results").read_text() == "0\n1\n"
    assert contents(shop) == before

    assert api.ok("POST", f"{team.path}/members/{claude}/merge")["files"] == ["total.sh"]
    api.ok("POST", f"{team.path}/diff/undo", {"projectMemberId": codex})

    assert contents(shop) == before | {"total.sh": b"echo 12\n"}
    assert git(shop, "log", "-1", "--format=%an: %s") == "claude-code: Fix the total"
    assert contents(clones[codex]) == untouched
    assert api.ok("GET", f"{team.path}/diff")["members"] == []
    assert "warnings" not in api.ok("DELETE", team.path)
