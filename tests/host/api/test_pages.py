import shutil

import pytest

from tests.host.hosting import events, in_thread, refusal, said
from tests.host.puppet import burst, say


def test_a_subscriber_joins_the_window_to_what_came_before(runtime):
    runtime.run(burst(2100))
    with runtime.events("/stream/convenience") as stream:
        ready, *patches = stream.through("turn-end")
    assert ready["eventsBefore"] == runtime.get("/connection")["eventsBefore"]
    earlier = []
    for page in runtime.pages("convenience", ready["eventsBefore"], limit=30):
        earlier[:0] = events(page)
        if page["nextCursor"] == "provider:":
            break
    ids = [event["id"] for event in earlier + events(patches)]
    assert earlier
    assert ids[1:-1] == [f"m{n}" for n in range(2100)]


def test_live_raw_pages_are_exact_and_lead_on_to_history(runtime):
    runtime.run(say("a"), say("b"))
    end = runtime.run()["cursor"]
    page = runtime.get("/events/raw", before=end, limit=1, view="convenience")
    assert (page.keys(), page["coverage"]) == ({"records", "coverage", "nextCursor"}, "exact")
    assert '"b"' in page["records"][0]["data"]
    oldest = runtime.get("/events/raw", before=page["nextCursor"])
    assert (len(oldest["records"]), oldest["nextCursor"]) == (1, "provider:")


def test_a_stale_cursor_falls_back_to_the_providers_latest_settled_page(api):
    runtime = api.start(api.add_agent(provider="demo"))
    sent = runtime.post("/input", {"input": "hello"})["input"]
    with runtime.events("/stream/convenience", after=sent["cursor"]) as stream:
        live = {event["id"] for event in events(stream.through("turn-end"))}
    latest = runtime.get("/events/raw")
    assert latest["coverage"] == "settled"
    assert runtime.get("/events/raw", before="provider:") == latest
    assert runtime.get("/events/raw", before="live:old:1") == latest
    assert {event["id"] for event in runtime.history()} == live

    runtime.post("/stop")
    assert runtime.get("/events/raw", before=sent["cursor"]) == latest


@pytest.mark.parametrize("view", ["raw", "convenience"])
def test_a_wrong_cursor_or_limit_is_refused(runtime, view):
    for before in ("", "live:a:b:1", "provider:%zz", "provider:made-up"):
        reply = runtime.request("GET", f"/events/{view}", before=before)
        assert refusal(reply) == (400, "CURSOR_INVALID")
    for limit in (0, 101):
        assert refusal(runtime.request("GET", f"/events/{view}", limit=limit)) == (
            400,
            "VALIDATION",
        )


def test_history_outlives_the_host_the_agent_and_the_folder(home):
    with in_thread(home) as api:
        runtime = api.start()
        runtime.run(say("kept"))
        before = runtime.history()
        api.ok("DELETE", "/v1/mesh/agents/ada")
    with in_thread(home) as api:
        shutil.rmtree(api.workspace)
        assert runtime.on(api).history() == before
        assert said(before) == ["kept"]
