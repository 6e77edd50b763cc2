import base64
import json
import re
import socket
import time
from contextlib import contextmanager

import pytest

from tests.core.toy import END
from tests.host.hosting import events, in_thread, said
from tests.host.puppet import burst, say, until_exists
from tests.support import wait_until

CONVENIENCE, RAW = "/stream/convenience", "/stream/raw"


def epoch_of(runtime):
    return runtime.get("/connection")["observationEpoch"]


def test_the_raw_stream_is_exact_and_survives_what_breaks_the_projection(runtime):
    odd = [b'{ "explode" : 1 }\r\n', b"not json \xe2\x80\xa8\xc2\x85\n", b"\xff\n"]
    odd.append(b'{"id":"m","say":"\\udcb2"}\n')
    runtime.run(*(f"write({line!r})" for line in odd), say("fine"))
    with runtime.events(RAW) as stream:
        frames = stream.through("completed")
        assert (stream.last.event, stream.last.id) == ("mesh.raw_observation", frames[-1]["cursor"])
    exact = [base64.b64decode(f.get("dataBase64", "")) or f["data"].encode() for f in frames]
    assert exact[:4] == odd
    assert {(f["meshSessionId"], f["provider"], f["origin"]) for f in frames} == {
        (runtime.id, "puppet", "live")
    }
    assert said(runtime.history())[-1] == "fine"


def test_no_client_can_mistake_text_for_the_end_of_a_line(api, runtime):
    text = "a\u2028b\x85c\n\ndata: d"
    runtime.run(f"write({json.dumps(say(text, 'm'), ensure_ascii=False).encode()!r} + b'\\n')")
    for route in (RAW, CONVENIENCE):
        with api.stream("GET", runtime.path + route, params=runtime.scope) as reply:
            line = next(line for line in reply.iter_lines() if "data: d" in line)
        assert json.loads(line.removeprefix("data: "))


def test_convenience_is_ready_then_patches_then_unavailable(runtime):
    epoch = epoch_of(runtime)
    with runtime.events(CONVENIENCE) as stream:
        assert next(stream) == {
            "kind": "ready",
            "observationEpoch": epoch,
            "cursor": f"live:{epoch}:0",
            "eventsBefore": "provider:",
        }
        assert (stream.last.event, stream.last.id) == (
            "mesh.convenience_observation",
            f"live:{epoch}:0",
        )
        runtime.run(say("hello"))
        runtime.post("/stop")
        *patches, last = stream
    assert [e["kind"] for e in events(patches)] == ["turn-start", "assistant-message", "turn-end"]
    assert last == {"kind": "unavailable", "reason": "runtime stopped"}


def test_an_ended_runtime_streams_only_what_a_cut_off_reader_missed(runtime):
    sent = runtime.run(say("last words"))
    runtime.post("/stop")
    with runtime.events(CONVENIENCE) as convenience, runtime.events(RAW) as raw:
        assert ([frame["kind"] for frame in convenience], list(raw)) == (["unavailable"], [])
    with runtime.events(CONVENIENCE, after=sent["cursor"]) as stream:
        frames = list(stream)
    assert (said(events(frames)), frames[-1]["kind"]) == (["last words"], "unavailable")
    with runtime.events(RAW, after=sent["cursor"]) as stream:
        assert len(list(stream)) == 2


def test_the_header_beats_the_query(runtime):
    first, second = runtime.run(say("first")), runtime.run(say("second"))
    for route in (RAW, CONVENIENCE):
        with runtime.events(route, second["cursor"], after=first["cursor"]) as stream:
            assert "first" not in str(stream.through("second"))
    assert runtime.request("GET", RAW, after="").status_code == 400


@pytest.mark.parametrize("cursor", ["live:old:2", "provider:", "live:a:b:c", "%", "live:{}:999"])
def test_a_cursor_that_cannot_be_honoured_restarts_the_epoch(runtime, cursor):
    runtime.run(say("first"))
    epoch = epoch_of(runtime)
    with runtime.events(CONVENIENCE, after=cursor.format(epoch)) as stream:
        ready, *patches = stream.through("turn-end")
    assert (ready["cursor"], ready["cursorIgnored"]) == (f"live:{epoch}:0", True)
    assert said(events(patches)) == ["first"]
    with runtime.events(RAW, cursor.format(epoch)) as stream:
        assert "first" in next(stream)["data"]


def test_a_patch_is_the_unit_of_resume(runtime, tmp_path):
    """The end of a turn closes the text too, so one position has two operations."""
    runtime.send({"delta": "hi", "id": "m"}, until_exists(tmp_path / "go"), END)
    with runtime.events(CONVENIENCE) as stream:
        cursor = stream.through('"hi"')[-1]["cursor"]
        (tmp_path / "go").touch()
        closing = next(stream)
    assert [event["kind"] for event in events([closing])] == ["assistant-message", "turn-end"]
    with runtime.events(CONVENIENCE, cursor) as stream:
        assert stream.through("turn-end")[1:] == [closing]


def test_appends_are_sent_only_to_those_who_ask(runtime, tmp_path):
    delta = {"delta": "ab", "id": "m"}
    runtime.send(delta, until_exists(tmp_path / "go"), delta)
    with runtime.events(CONVENIENCE) as plain, runtime.events(CONVENIENCE, append=True) as lean:
        plain.through('"ab"'), lean.through('"ab"')
        (tmp_path / "go").touch()
        assert said(events([next(plain)])) == ["abab"]
        assert next(lean)["operations"] == [{"op": "append", "eventId": "m", "text": "ab"}]


def test_a_new_epoch_anchors_open_streams_again(runtime):
    with runtime.events(CONVENIENCE) as stream, runtime.events(RAW) as raw:
        runtime.run(say("old"))
        runtime.post("/restart")
        runtime.run(say("new"))
        anchors = [frame for frame in stream.through('"new"') if frame["kind"] == "ready"]
        assert raw.through("new")[-1]["observationEpoch"] == epoch_of(runtime)
    assert [a["observationEpoch"] == epoch_of(runtime) for a in anchors] == [False, True]
    assert anchors[1]["eventsBefore"] == "provider:"


def test_the_revision_rises_with_every_change_of_connection(runtime):
    snapshots = [runtime.get("/connection")]
    for route in ("/restart", "/stop", "/resume"):
        runtime.post(route)
        snapshots.append(runtime.get("/connection"))
    assert [s["state"] == "connected" for s in snapshots] == [True, True, False, True]
    revisions = [snapshot["revision"] for snapshot in snapshots]
    assert revisions == sorted(set(revisions))


def test_a_quiet_stream_is_kept_alive_and_a_closed_one_is_forgotten(home):
    with in_thread(home, keepalive_interval=0.01) as api:
        runtime = api.start()
        with api.stream("GET", runtime.path + RAW, params=runtime.scope) as reply:
            assert next(reply.iter_lines()) == ": keepalive"
        wait_until(lambda: "\nmeshkit_subscribers 0.0" in api.get("/metrics").text)


@contextmanager
def narrow_reader(runtime, route):
    """A socket that buffers little, so that the host soon feels how fast it is read."""
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        reader.settimeout(30)
        reader.connect(("127.0.0.1", runtime.api.base_url.port))
        reader.sendall(
            f"GET {runtime.path}{route}?transcriptTargetId={runtime.session} HTTP/1.1\r\n"
            f"Host: localhost\r\nAuthorization: Bearer {runtime.api.token}\r\n\r\n".encode()
        )
        assert reader.recv(12) == b"HTTP/1.1 200"
        yield reader


def read_to_the_turns_end(reader, bytes_a_second=1e12):
    tail = b""
    while b"completed" not in tail:
        piece = reader.recv(1 << 16)
        assert piece, "the host dropped this reader"
        tail = tail[-20:] + piece
        time.sleep(len(piece) / bytes_a_second)


def dropped(api):
    return "meshkit_dropped_subscribers_total 1.0" in api.get("/metrics").text


@pytest.mark.parametrize("route", [RAW, CONVENIENCE])
def test_a_stalled_reader_is_dropped_and_can_resume(home, route):
    with in_thread(home, stall_timeout=0.2) as api:
        runtime = api.start()
        with narrow_reader(runtime, route) as reader:
            runtime.run(burst(500, 40_000))
            wait_until(lambda: dropped(api))
            received = b"".join(iter(lambda: reader.recv(1 << 20), b""))
    whole = received.rpartition(b"\n\n")[0]
    assert b"m499" not in whole
    cursor = whole.rpartition(b"id: ")[2].partition(b"\n")[0].decode()
    with in_thread(home) as api, runtime.on(api).events(route, cursor) as stream:
        rest = json.dumps(list(stream)).encode()
    had, got = ({int(n) for n in re.findall(rb'"m(\d+)\\?"', part)} for part in (whole, rest))
    assert got == set(range(min(got), 500))
    assert min(got) == max(had, default=-1) + 1


def test_one_large_record_is_not_lag(home):
    with in_thread(home, stall_timeout=0.05) as api:
        runtime = api.start()
        with narrow_reader(runtime, RAW) as reader:
            runtime.run(burst(1, 12_000_000))
            other = api.start()
            with narrow_reader(other, RAW):
                other.run(burst(500, 40_000))
                wait_until(lambda: dropped(api))
            read_to_the_turns_end(reader)


@pytest.mark.slow
def test_a_reader_far_behind_is_kept_while_it_takes_bytes(home):
    with in_thread(home, stall_timeout=2) as api:
        runtime = api.start()
        runtime.run(burst(500, 40_000))
        with narrow_reader(runtime, RAW) as reader:
            # At this pace the whole takes longer than a stall may.
            read_to_the_turns_end(reader, bytes_a_second=6e6)


def test_an_epoch_that_is_over_streams_to_whoever_names_it(api, runtime):
    first = epoch_of(runtime)
    runtime.run(say("first"))
    runtime.post("/restart")
    assert runtime.get("/epochs")["epochs"] == [first]
    with runtime.events(CONVENIENCE, epoch=first) as stream:
        assert said(events(list(stream))) == ["first"]
    runtime.run(say("second"))
    runtime.post("/stop")
    with runtime.events(RAW, epoch="latest") as stream:
        assert ["second" in frame["data"] for frame in stream] == [True, False]
    assert runtime.request("GET", RAW, epoch=epoch_of(api.start())).status_code == 404
