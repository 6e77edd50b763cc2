"""Real programs stop at a budget, and go on when it is raised."""

import pytest

from tests.host.running.budgeting import REQUEST, limit, status, until_held
from tests.host.tools.test_real_providers import join
from tests.support import wait_until

pytestmark = pytest.mark.timeout(400)


@pytest.mark.parametrize(
    "provider",
    ["claude-code", "codex", "pi"]
    + [pytest.param(name, marks=pytest.mark.on_demand) for name in ("gemini", "opencode", "qwen")],
)
def test_a_member_stops_at_the_limit_with_nothing_uncertain(team, scripted_model, provider):
    join(team, provider, scripted_model, "all")
    limit(team, "session", maxTokens=2 * REQUEST)
    message = team.post("[[run echo 1]] [[run echo 2]] [[run echo 3]] [[run echo 4]] [[say over]]")
    until_held(team, timeout=180)
    [member] = status(team)["members"]
    assert member["failure"]["code"] == "over-budget"
    assert 2 * REQUEST <= member["usage"]["total"] <= 3 * REQUEST
    assert [item["kind"] for item in team.api.ok("GET", "/v1/inbox")["items"]] == ["budget"]

    limit(team, "session", maxTokens=None)
    found = wait_until(lambda: (f := team.fan_out(message, wait=5))["settled"] and f, timeout=180)
    assert found["replies"][-1]["text"] == "over"
