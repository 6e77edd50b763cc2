"""A role is only the most that a member may do."""

from tests.host.hosting import refusal
from tests.host.rules.audit.audited import Audited
from tests.host.tools.members import Member, started


def abilities(member):
    """What it really gets done, by its tools and through the gate."""
    done = {
        "post": member.attempt("project_post", text="Hello").is_success,
        "remember": member.attempt("memory_write", name="fact", text="True").is_success,
    }
    member.team.tell(member.id, "[[run true]]")
    done["run"] = member.team.calls()[-1]["outcome"] == "completed"
    return {name for name in done if done[name]}


def test_a_role_is_narrowed_by_the_session_the_project_and_the_agents_ceiling(team):
    api, other = team.api, Audited(team.api, team.project)
    here = started(team, "ada")
    other.bind(here.id)
    there = Member(other, here.id).start()
    team.set_role(here.id, "owner")
    assert abilities(here) == {"post", "remember", "run"}

    api.ok("PUT", f"{team.path}/members/{here.id}/access", {"without": ["files.write"]})
    assert (abilities(here), abilities(there)) == (
        {"post", "remember"},
        {"post", "remember", "run"},
    )

    in_project = f"/v1/projects/{team.project}/members/{here.id}/access"
    api.ok("PUT", in_project, {"without": ["memory.write"]})
    assert (abilities(here), abilities(there)) == ({"post"}, {"post", "run"})

    ceiling = ["session.read", "files.write", "memory.write", "access.manage"]
    api.add_agent("ada", "demo", {"approvals": "all"}, ceiling=ceiling)
    assert (abilities(here), abilities(there)) == (set(), {"run"})
    assert there.call("access_info")["permissions"] == ["files.write", "session.read"]
    assert refusal(api.put(in_project, json={"without": ["file.write"]})) == (400, "VALIDATION")


def test_the_highest_role_opens_no_other_session_and_cannot_widen_itself(team):
    ada, other = started(team, "ada"), Audited(team.api, team.project)
    team.set_role(ada.id, "owner")
    other.post("Theirs alone")
    assert refusal(ada.attempt("project_read", sessionId=other.id)) == (403, "FORBIDDEN")
    assert "Theirs alone" not in ada.attempt("project_read").text
    assert ada.request("GET", f"{other.path}/messages").status_code == 401

    with team.holder("owner", sessionId=team.id) as owner:
        assert owner.get(f"{other.path}/messages").status_code == 404
        for reply in (
            owner.put(f"{team.path}/delegations/{owner.id}", json={"agents": ["ada"]}),
            owner.post(f"/v1/projects/{team.project}/tokens", json={"name": "more"}),
            owner.patch(team.path, json={"cwd": str(team.api.workspace)}),
        ):
            assert refusal(reply) == (403, "FORBIDDEN")
