"""The routes that let a browser follow a whole host over few connections."""

from tests.host.hosting import events
from tests.host.teams import Team
from tests.host.tools.members import started


def sources_of(runtime, event):
    named = [name for source in event["provenance"]["contractEvents"] for name in source.values()]
    return runtime.get("/events/sources", source=named)


def test_any_write_is_announced(api):
    with api.events("/v1/changes") as changes:
        assert next(changes) == {"kind": "changed"}
        api.add_agent()
        assert next(changes) == {"kind": "changed"}


def test_an_event_leads_to_its_records_live_and_in_history(api):
    runtime = api.start(api.add_agent(provider="demo"))
    with runtime.events("/stream/convenience") as stream:
        runtime.post("/input", {"input": "[[say needle]]"})
        seen = events(stream.through("turn-end"))
    live = [event for event in seen if event["kind"] == "assistant-message"][-1]
    found = [sources_of(runtime, live)]
    runtime.post("/stop")
    [stored] = [event for event in runtime.history() if event["id"] == live["id"]]
    found += [sources_of(runtime, live), sources_of(runtime, stored)]

    assert [page["coverage"] for page in found] == ["exact", "exact", "settled"]
    for page in found:
        assert 1 <= len(page["records"]) <= 2
        assert "needle" in page["records"][-1]["data"]
    assert runtime.get("/events/sources", source="unknown")["records"] == []


def test_the_inbox_has_a_question_only_while_its_member_could_act_on_the_answer(api):
    team = Team(api)
    ada = started(team, "ada")
    ada.call("project_ask", question="Which colour?")

    def waiting():
        return [item["kind"] for item in api.ok("GET", "/v1/inbox")["items"]]

    assert waiting() == ["clarification"]
    api.ok("PATCH", team.path, {"archived": True})
    assert waiting() == []
    api.ok("PATCH", team.path, {"archived": False})
    assert waiting() == ["clarification"]
    api.ok("DELETE", f"{team.path}/members/{ada.id}")
    assert waiting() == []


def test_a_turn_that_was_interrupted_is_not_said_to_have_failed(api):
    team = Team(api)
    ada = started(team, "ada")
    message = team.post("[[slow 3000]]")
    with team.runtime(ada.id).events("/stream/convenience") as stream:
        stream.through("slow 3000")
    team.runtime(ada.id).post("/interrupt")
    told = [reply["text"] for reply in team.settle(message)["replies"]]
    assert told == ["The turn of ada was interrupted."]


def test_a_runtimes_settings_are_its_agents_with_what_has_changed(api):
    runtime = api.start(api.add_agent("ada", "demo", {"mode": "plan"}))
    runtime.post("/configure", {"reasoningEffort": "high"})
    assert runtime.view()["settings"] == {"mode": "plan", "reasoningEffort": "high"}
    for method, route in (("GET", "/size"), ("POST", "/keys")):
        assert "doesn't support" in runtime.request(method, route, {"keys": "y"}).text
