"""Budgets over plain HTTP."""

from tests.host.hosting import PATIENCE
from tests.support import wait_until

REQUEST = 110
"""The tokens of one of the demo's model requests."""
SPEND = "[[loop [[run true]]]]"


def limit(team, scope, member=None, **limits):
    """Change a budget, and return those of its subject."""
    return team.api.ok("PATCH", path_of(team, scope, member), limits)["budgets"]


def path_of(team, scope, member=None):
    project = f"/v1/projects/{team.project}"
    subject = {"project": project, "session": team.path, "member": f"{project}/members/{member}"}
    return f"{subject[scope]}/budget"


def status(team):
    return team.api.ok("GET", f"{team.path}/status")


def inbox(api):
    return [item for item in api.ok("GET", "/v1/inbox")["items"] if item["kind"] == "budget"]


def until_held(team, count=1, timeout=PATIENCE):
    """Wait until so many deliveries wait for a budget, and return them."""

    def held():
        found = [one for one in team.deliveries(state="queued") if one.get("errorSummary")]
        return found if len(found) == count else None

    return wait_until(held, timeout=timeout)


def spend_at_once(team, members, requests):
    """Have so many members spend until a project's budget stops them. Returns the overshoot."""
    gate = team.api.workspace / "go"
    for number in range(members):
        team.add(f"m{number}")
    team.post(f"[[run until [ -e {gate} ]; do sleep 0.2; done]] {SPEND}")
    wait_until(
        lambda: all(one["usage"]["total"] for one in status(team)["members"]), timeout=4 * PATIENCE
    )
    allowed = (members + requests) * REQUEST
    limit(team, "project", maxTokens=allowed)
    gate.touch()
    until_held(team, members, timeout=4 * PATIENCE)
    found = status(team)
    assert {one["health"] for one in found["members"]} == {"over budget"}
    spent = sum(one["usage"]["total"] for one in found["members"])
    assert found["budgets"][0]["tokens"] == spent
    return spent - allowed
