from concurrent.futures import ThreadPoolExecutor

from tests.core.toy import END, script
from tests.host.hosting import events, refusal, said
from tests.host.puppet import REFUSED, say, until_exists
from tests.support import wait_until


def turn_of(runtime, sent):
    """The input's own events, found the way a client finds them."""
    started = runtime.input(sent, wait=30)
    with runtime.events("/stream/convenience", after=started["cursor"]) as stream:
        found = events(stream.through(f"{started['turnId']}:end"))
    ids = [event["id"] for event in found]
    return found[ids.index(f"{started['turnId']}:start") : ids.index(f"{started['turnId']}:end")]


def test_each_sender_finds_its_own_turn_among_queued_and_unprompted_ones(runtime, tmp_path):
    with runtime.events("/stream/convenience") as stream:
        runtime.send(END, {"own_turn": 1}, say("mine"), until_exists(tmp_path / "go"), END)
        stream.through("mine")
    with ThreadPoolExecutor(4) as pool:
        queued = list(pool.map(lambda n: runtime.send(say(f"answer {n}"), END), range(4)))
    assert {sent["state"] for sent in queued} == {"queued"}
    assert "turnId" not in runtime.input(queued[0])
    (tmp_path / "go").touch()
    for n, sent in enumerate(queued):
        assert said(turn_of(runtime, sent)) == [f"answer {n}"]


def test_a_retried_input_runs_once_even_if_the_runtime_has_since_ended(runtime):
    def send():
        key = {"idempotency-key": "idem_000000000001"}
        return runtime.request("POST", "/input", {"input": script(say("once"), END)}, key).json()

    first = send()["input"]
    turn_of(runtime, first)
    runtime.post("/stop")
    assert send()["input"] == runtime.get("/inputs")["inputs"][0]
    assert [sent["id"] for sent in runtime.get("/inputs")["inputs"]] == [first["id"]]


def test_a_refused_prompt_fails_alone(runtime, tmp_path):
    assert refusal(runtime.request("POST", "/input", {"input": REFUSED})) == (502, "BAD_GATEWAY")
    runtime.send(until_exists(tmp_path / "go"), END)
    queued = runtime.post("/input", {"input": REFUSED})["input"]
    (tmp_path / "go").touch()
    assert runtime.run(say("next"))["outcome"] == "completed"
    assert runtime.input(queued)["error"]["type"] == "ProviderRejected"


def test_what_cannot_run_is_refused_before_it_is_kept(runtime):
    picture = {"mediaType": "image/png", "data": "AAAA"}
    for body in ({"input": ""}, {"input": "[]", "images": [picture]}):
        assert refusal(runtime.request("POST", "/input", body)) == (400, "VALIDATION")
    assert runtime.get("/inputs") == {"inputs": []}


def test_the_queue_has_a_limit_and_a_stop_cancels_it(runtime):
    for _ in range(65):
        runtime.send("read()", {"end": "aborted"})
    assert refusal(runtime.request("POST", "/input", {"input": "[]"})) == (429, "RATE_LIMITED")
    runtime.post("/stop")
    latest = runtime.get("/inputs", limit=64)
    assert {sent["state"] for sent in latest["inputs"]} == {"cancelled"}
    (first,) = runtime.get("/inputs", before=latest["nextCursor"])["inputs"]
    assert (first["state"], first["outcome"]) == ("ended", "aborted")


def test_queued_input_follows_its_conversation_to_a_new_runtime(api, runtime, tmp_path):
    runtime.send(until_exists(tmp_path / "go"), "sys.exit(1)")
    queued = runtime.send(say("kept"), END)
    (tmp_path / "go").touch()
    assert runtime.input(queued, wait=30)["state"] == "queued"
    conversation = runtime.view()["providerSessionRef"]

    elsewhere = api.start(providerSessionRef=conversation)
    assert elsewhere.get("/inputs") == {"inputs": []}
    elsewhere.post("/stop")
    successor = api.start(session=runtime.session, providerSessionRef=conversation)
    wait_until(lambda: said(successor.history()) == ["kept"])
    assert runtime.input(queued)["meshSessionId"] == successor.id


def test_a_queued_prompt_is_read_whole_and_withdrawn_and_one_that_a_stop_cancels_is_kept(runtime):
    running = runtime.send("read()", {"end": "aborted"})
    long = "pear " * 100
    first, second = (runtime.post("/input", {"input": text})["input"] for text in (long, "plum"))
    assert runtime.get(f"/inputs/{first['id']}/prompt") == {"input": long}
    for _ in range(2):
        withdrawn = runtime.request("DELETE", f"/inputs/{first['id']}").json()["input"]
        assert withdrawn["state"] == "cancelled"
    assert runtime.request("DELETE", f"/inputs/{running['id']}").status_code == 409
    assert runtime.view()["activity"]["queuedTurnCount"] == 1
    runtime.post("/stop")
    assert runtime.get(f"/inputs/{second['id']}/prompt") == {"input": "plum"}
    assert runtime.request("GET", f"/inputs/{running['id']}/prompt").status_code == 404
