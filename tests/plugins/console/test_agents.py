"""The form that adds and edits an agent."""

import pytest
from playwright.sync_api import expect

from meshkit.wire._agents import MASK


def stored(api, name="ada"):
    return api.ok("GET", f"/v1/mesh/agents/{name}")["agent"]


@pytest.mark.slow
def test_an_agents_effort_is_set_shown_and_cleared(api, console):
    console.go("agents")
    console.press("Add agent", console.main)
    console.submit("Add agent", Name="ada", Provider="Demo", Model="small", Effort="high")
    assert stored(api)["adapterSettings"]["reasoningEffort"] == "high"
    expect(console.main.get_by_role("listitem")).to_contain_text("small · high effort")

    console.choose("ada", "Edit")
    console.submit("Save", Effort="")
    assert "reasoningEffort" not in stored(api)["adapterSettings"]


@pytest.mark.parametrize("provider", ["demo", "not-on-this-host"])
@pytest.mark.slow
def test_an_edit_keeps_all_that_it_does_not_change(api, console, provider):
    settings = {"instructions": "  Be brief.\r\n", "reasoningEffort": "low", "roots": ["/srv"]}
    args = [" padded ", "", "two\nlines"]
    api.add_agent("ada", provider, settings, args=args, env={"KEY": "secret", "PASSED": None})
    before = stored(api)
    assert before["env"] == {"KEY": MASK, "PASSED": None}

    console.go("agents")
    console.choose("ada", "Edit")
    console.submit("Save", Model="large")

    before["adapterSettings"]["model"] = "large"
    assert stored(api) == before
