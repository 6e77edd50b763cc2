"""Whichever of two hosts is asked, the answer is the same."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import anyio
import httpx
import psutil
import pytest
import sqlalchemy as sa

from meshkit import InvalidOption, LaunchError
from meshkit_host._store.database import Database
from meshkit_host.plugins import hookimpl
from tests.core.toy import END, script
from tests.host.api.test_logins import start_login
from tests.host.hosting import events, in_thread, refusal, said
from tests.host.puppet import say
from tests.host.teams import Team
from tests.support import wait_until

pytestmark = pytest.mark.slow

NO_ROUTE = {"responses": {"200": {"content": {}}}}


def runs_on(api, runtime):
    return api.inside(lambda host: host.runtimes.find(runtime.id) is not None)


def test_a_runtime_is_controlled_and_observed_through_the_other_host(pair):
    first, second = pair
    near = first.start()
    far = near.on(second)
    with far.events("/stream/convenience") as stream:
        far.send(
            say("é\u2028"), {"ask": "call", "command": "rm x"}, "emit(result=read(), id='call')"
        )
        stream.through("pending")
        [asked] = far.get("/approvals")["approvals"]
        far.post("/approval", {"requestId": asked["requestId"], "allow": True})
        cursor = stream.through("tool-result")[-1]["cursor"]
        far.post("/steer", {"input": "left"})
        assert far.get("/connection") == near.get("/connection")
        for view in ("raw", "convenience"):
            page = far.get(f"/events/{view}", before=cursor)
            assert page == near.get(f"/events/{view}", before=cursor)
        assert said(events(page)) == ["é\u2028"]
        far.post("/restart")
        assert runs_on(first, near)
        far.run(say("again"))
        far.post("/stop")
        *patches, last = stream
    assert (said(events(patches))[-1], last["reason"]) == ("again", "runtime stopped")
    far.post("/resume")
    assert (runs_on(first, near), runs_on(second, near)) == (False, True)


def test_every_route_that_reads_a_runtime_answers_alike(pair):
    runtime = pair[0].start(pair[0].add_agent(provider="demo"))
    runtime.post("/input", {"input": "hello"})
    assert runtime.get("/idle", wait=20)["idle"]
    prefix = "/v1/mesh/sessions/{runtime_id}"
    routes = [
        path.removeprefix(prefix)
        for path, methods in pair[0].ok("GET", "/openapi.json")["paths"].items()
        if path.startswith(prefix)
        and "application/json" in methods.get("get", NO_ROUTE)["responses"]["200"]["content"]
        and path.count("{") == 1
    ]
    assert {"/idle", "/usage", "/connection", "/models", "/questions"} < set(routes)
    terminal = pair[0].start(pair[0].add_agent("shell", "terminal", command="sh"))
    for route in routes:
        asked = terminal if route == "/size" else runtime
        near, far = (asked.on(api).get(route, source="live:none:1") for api in pair)
        assert near == far, route


def test_a_stream_resumes_on_the_other_host_from_the_same_cursor(pair):
    runtime = pair[0].start()
    runtime.run(*(say(f"m{n}") for n in range(6)))
    frames, cursor = [], None
    for n in range(6):
        with runtime.on(pair[n % 2]).events("/stream/raw", cursor) as stream:
            frames.append(next(stream))
            cursor = stream.last.id
    with runtime.events("/stream/raw") as stream:
        assert stream.through(r"\"m5") == frames


def test_a_forwarded_request_keeps_its_key_its_id_and_its_refusal(pair):
    first, second = pair
    near, key = first.start(), {"idempotency-key": "idem_000000000001"}
    body = {"input": script(END)}
    replies = [near.on(api).request("POST", "/input", body, key) for api in pair]
    assert len({reply.json()["input"]["id"] for reply in replies}) == 1
    assert replies[1].headers["idempotent-replayed"] == "true"
    refused = near.on(second).request("POST", "/input", {"input": "other"}, key)
    assert refusal(refused) == (409, "IDEMPOTENCY_CONFLICT")
    assert refused.headers.get_list("x-monad-request-id") == [refused.json()["requestId"]]


def test_a_limited_token_has_the_same_rights_on_both(pair):
    first, second = pair
    team = Team(first)
    member = team.add("ada")
    first.ok("POST", f"{team.path}/members/{member}/launch", {})
    far = team.runtime(member).on(second)
    issued = first.ok(
        "POST", f"/v1/projects/{team.project}/tokens", {"name": "v", "role": "viewer"}
    )
    viewer = {"authorization": f"Bearer {issued['secret']}"}
    assert far.request("GET", "/usage", headers=viewer).is_success
    assert refusal(far.request("POST", "/stop", headers=viewer)) == (403, "FORBIDDEN")
    assert refusal(far.request("GET", "/stream/raw", headers=viewer)) == (403, "FORBIDDEN")


def test_the_port_for_peers_takes_nothing_but_a_peer_s_request(pair):
    first, second = pair
    [peer] = second.inside(lambda host: [*host.cluster.peers.values()])
    voucher = '{"proof":"%s","caller":{"id":"x","permissions":["host.read"],"transport":"http"},'
    voucher += '"request_id":"req_1"}'
    from_a_dump = {"x-meshkit-forwarded": voucher % peer.secret}
    tries = {"authorization": f"Bearer {first.token}"}, from_a_dump
    assert [httpx.get(f"{peer.url}/health", headers=h).status_code for h in tries] == [421, 421]
    proof = second.inside(lambda host: host.cluster.proof(peer.secret))
    vouched = {"x-meshkit-forwarded": voucher % proof}
    assert httpx.get(f"{peer.url}/health", headers=vouched).is_success
    assert httpx.get(f"{first.url}/health", headers=vouched).status_code == 401


def test_a_team_is_talked_to_replaced_and_stopped_from_either_host(pair):
    first, second = pair
    team = Team(first, cwd=str(first.workspace))
    members = [team.add(name) for name in ("ada", "bob")]
    assert team.say("@ada [[say one]]") == ["one"]
    assert team.say("@bob [[say two]]") == ["two"]
    assert team.on(second).say("[[say both]]") == ["both", "both"]
    pids = [team.runtime(member).view()["pid"] for member in members]
    assert len(team.runtimes()) == 2

    path = f"{team.path}/members/{members[0]}"
    for api in pair:  # One of these replaces a runtime of the other host's.
        assert api.ok("POST", f"{path}/launch", {"fresh": True})["outcome"] == "fresh"
    first.ok("PATCH", team.path, {"archived": True})
    assert {runtime["lifecycle"]["state"] for runtime in team.runtimes()} == {"terminal"}
    assert not any(map(psutil.pid_exists, pids))


def test_a_full_host_leaves_a_member_to_one_with_room(home, url):
    with in_thread(home, database=url, max_runtimes=1) as small:
        small.start().send("time.sleep(600)")
        with in_thread(home, database=url) as large:
            team = Team(small)
            member = team.add("bob")
            assert team.say("[[say here]]") == ["here"]
            assert runs_on(large, team.runtime(member))


def test_of_resumes_on_both_hosts_at_once_one_starts_a_process(pair):
    runtime = pair[0].start()
    for round in range(1, 4):
        runtime.post("/stop")
        with ThreadPoolExecutor(4) as pool:
            replies = [*pool.map(lambda api: runtime.on(api).post("/resume"), pair * 2)]
        assert len({reply["session"]["pid"] for reply in replies} - {None}) == 1
        assert sorted(runs_on(api, runtime) for api in pair) == [False, True]
        assert len(runtime.get("/epochs")["epochs"]) == round


def test_deleting_a_session_stops_its_runtime_on_the_other_host(pair):
    runtime = pair[0].start()
    pid = runtime.view()["pid"]
    pair[1].ok("DELETE", f"/v1/sessions/{runtime.session}")
    assert not psutil.pid_exists(pid)


def test_a_sign_in_goes_on_through_the_other_host(pair):
    _, path, token = start_login(pair[0])
    with pair[1].events(f"{path}/events", **token) as stream:
        stream.through("Paste the code")
        pair[1].ok("POST", f"{path}/input", {"input": "1234\r"}, **token)
        assert [*stream][-1]["authState"] == "authenticated"
    wrong = {"controlToken": token["controlToken"][:-4]}
    assert refusal(pair[1].get(path, params=wrong)) == (404, "NOT_FOUND")


def test_background_work_and_the_address_file_pass_to_the_host_that_stays(home, url):
    at_work = []

    class Worker:
        def __init__(self, name):
            self.name = name

        @hookimpl
        async def meshkit_run(self):
            at_work.append(self.name)
            try:
                await anyio.sleep_forever()
            finally:
                at_work.remove(self.name)

    def serving(name):
        return in_thread(home, database=url, plugins={"worker": Worker(name)})

    with ExitStack() as elder:
        elder.enter_context(serving("elder"))
        with serving("younger") as younger:
            with serving("youngest"):
                assert at_work == ["elder"]
            elder.close()
            wait_until(lambda: at_work == ["younger"])
            wait_until(lambda: (home / "host.url").read_text().strip() == younger.url)
    assert not (home / "host.url").exists()


def test_a_host_that_others_could_not_reach_does_not_start(home, url):
    def start(**settings):
        with in_thread(home, database=url, **settings):
            pass

    for wrong in ({"peer_address": "0.0.0.0"}, {"peer_address": "http://a"}, {"lease": 0.5}):
        with pytest.raises(InvalidOption):
            start(**wrong)
    with in_thread(home, database=url), closing(Database(url)) as database:
        with database.write() as tx:
            tx.execute(sa.text("UPDATE hosts SET machine = 'another'"))
        with pytest.raises(LaunchError, match="--peer-address"):
            start()
        start(peer_address="127.0.0.1")
        with (
            pytest.raises(LaunchError, match="another host is running"),
            in_thread(home, database=None),
        ):
            pass
