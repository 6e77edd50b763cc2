"""The routes that let a browser follow a whole host over few connections."""

from tests.host.hosting import events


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
