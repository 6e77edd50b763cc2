"""A member takes over a conversation that was begun in the provider's own program."""

import pytest

import meshkit as mk
from tests.adapters.real import Real
from tests.host.checkouts.real_members import add_real_agent, tell
from tests.host.checkouts.repositories import contents
from tests.host.hosting import refusal
from tests.host.teams import Team
from tests.support import require_sandbox

pytestmark = pytest.mark.timeout(400)


def begin(connected):
    with connected as agent:
        list(turn := agent.send("Remember marmalade. [[say Noted]]"))
        assert turn.outcome == "completed"
        return agent.conversation


def review(api, agent, ref):
    return api.ok("GET", f"/v1/mesh/agents/{agent}/takeover", ref=ref)


def take_over(team, member, found):
    body = {"ref": found["ref"], "reviewed": found["digest"]}
    return team.api.post(f"{team.path}/members/{member}/takeover", json=body, timeout=200)


@pytest.mark.parametrize("sandbox", ["require", "off"])
def test_it_is_reviewed_and_audited_and_the_original_stays(api, team, shop, sandbox):
    if sandbox == "require":
        require_sandbox()
    ref = begin(mk.connect_sync("demo", cwd=shop))
    ada, stale = team.add("ada", agent={"sandbox": sandbox}), review(api, "ada", ref)
    begin(mk.connect_sync("demo", cwd=shop, resume=ref))
    original, found = mk.read_history("demo", ref), review(api, "ada", ref)
    assert (found["promptCount"], found["lastAnswer"]) == (2, "Noted")
    assert refusal(take_over(team, ada, stale)) == (409, "CONFLICT")
    assert refusal(take_over(team, ada, found | {"ref": "demo_missing"})) == (404, "NOT_FOUND")

    assert take_over(team, ada, found).json()["method"] == "copy"

    for _ in range(2):  # Before its first turn, and after.
        team.runtime(ada).post("/stop")
        assert team.say("[[recall Noted]]") == ["remembered"]
    assert len(team.prompts(ada)) == 4
    assert mk.read_history("demo", ref) == original
    assert "has a conversation" in take_over(team, ada, found).json()["error"]
    records = api.ok("GET", f"{team.path}/audit")["records"]
    (taken,) = (record for record in records if record["operation"] == "conversation.take-over")
    assert (taken["target"], taken["memberId"], taken["actor"]["id"]) == (ref, ada, "operator")


@pytest.mark.parametrize(
    ("provider", "checkout", "method"),
    [
        ("claude-code", "own", "copy"),
        *(
            pytest.param(*case, marks=pytest.mark.on_demand)
            for case in [
                ("codex", "own", "copy"),
                ("pi", "own", "copy"),
                ("opencode", "shared", "copy"),
                ("qwen", "shared", "copy"),
                ("qwen", "own", "handover"),
                ("gemini", "shared", "handover"),
            ]
        ),
    ],
)
def test_a_real_provider_remembers(api, shop, tmp_path, scripted_model, provider, checkout, method):
    require_sandbox()
    real = Real(provider, tmp_path, scripted_model)
    ref = begin(real.connect(cwd=shop))
    stored = {name: data for name, data in contents(real.home).items() if ref in name}
    original = mk.read_history(provider, ref, **real.program)
    team = Team(api, cwd=str(shop), checkout=checkout)
    member = add_real_agent(team, real)

    assert take_over(team, member, review(api, provider, ref)).json()["method"] == method

    assert tell(team, {member: "[[say Carrying on]]"}) == ["Carrying on"]
    assert "marmalade" in str(scripted_model.requests[-1]["body"])
    assert mk.read_history(provider, ref, **real.program) == original
    assert stored.items() <= contents(real.home).items()
