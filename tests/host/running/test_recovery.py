"""`meshkit serve` as a process: killed, terminated, started twice, and out of disk."""

import errno
import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.core.toy import END, script
from tests.host.hosting import (
    events,
    in_process,
    in_thread,
    refusal,
    require_sqlite,
    said,
    serve_command,
)
from tests.host.puppet import burst, say, until_exists
from tests.support import require, wait_until


def alive(process):
    with suppress(psutil.NoSuchProcess):
        # Only `is_running` notices that the id has passed to another process.
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_after_kill_9_nothing_is_left_running_lost_or_replayed(home, tmp_path):
    ran = tmp_path / "ran"
    with in_process(home) as api:
        runtime = api.start()
        with runtime.events("/stream/convenience") as stream:
            in_flight = runtime.send(
                f"open({str(ran)!r}, 'a').write('x')",
                "import subprocess; subprocess.Popen(['sleep', '600'])",
                {"delta": "half", "id": "m"},
                {"ask": "call", "command": "rm x"},
                "time.sleep(600)",
            )
            cursor = stream.through("pending")[-1]["cursor"]
        queued = [runtime.send(say(text), END) for text in ("second", "third")]
        before = runtime.get("/connection")
        descendants = psutil.Process(api.process.pid).children(recursive=True)
        assert "sleep" in {process.name() for process in descendants}
        api.process.kill()
    wait_until(lambda: not any(map(alive, descendants)))

    with in_thread(home) as api:
        runtime = runtime.on(api)
        view = runtime.view()
        assert view["lifecycle"]["termination"]["error"]["code"] == "HOST_LOST"
        assert (view["pendingApprovalCount"], view["activity"]["pid"]) == (0, None)
        assert api.ok("GET", "/v1/mesh/runtimes")["sessions"] == []
        assert runtime.request("POST", "/input", {"input": "[]"}).status_code == 409
        with runtime.events("/stream/convenience", cursor) as stream:
            closing = {event["kind"]: event for event in events(stream)}
        assert closing["turn-end"]["id"] == f"{in_flight['turnId']}:end"
        assert closing["turn-end"]["reason"] == "error"
        assert closing["tool-call"]["approval"] == "cancelled"
        assert not any(event["streaming"] for event in runtime.history())
        lost = runtime.get("/connection")

        runtime.post("/resume")
        with runtime.events("/stream/convenience", cursor) as stream:
            ready, *patches = stream.through("third")
        assert ready["cursorIgnored"]
        assert said(events(patches)) == ["second", "third"]
        assert before["revision"] < lost["revision"] < runtime.get("/connection")["revision"]
        assert runtime.input(in_flight)["state"] == "uncertain"
        assert runtime.input(queued[0])["outcome"] == "completed"
        assert said(runtime.history()) == ["half", "second", "third"]
        assert ran.read_text() == "x"


def test_sigterm_lets_the_running_turn_end_and_keeps_the_queue(home, tmp_path):
    with in_process(home) as api:
        assert (home / "host.url").read_text() == f"{api.url}\n"
        runtime = api.start(api.add_agent(env={"KEY": "hunter2"}))
        runtime.send(until_exists(tmp_path / "go"), say("confidential"), END)
        queued = runtime.send(say("later"), END)
        with (
            runtime.events("/stream/convenience") as stream,
            api.events(f"/v1/sessions/{runtime.session}/mesh-state/stream") as state,
        ):
            api.process.terminate()
            wait_until(lambda: api.get("/health").status_code == 503)
            assert refusal(runtime.request("POST", "/input", {"input": "[]"}))[1] == "UNAVAILABLE"
            (tmp_path / "go").touch()
            *patches, last = stream
            assert list(state)[-1]["event"]["type"] == "mesh.exited"
        assert events(patches)[-1]["reason"] == "completed"
        assert "the host shut down" in last["reason"]
        assert api.process.wait(30) == 0
    assert not (home / "host.url").exists()

    log = api.log.read_text()
    entries = [json.loads(line) for line in log.splitlines()]
    assert "/v1/mesh/sessions/{runtime_id}/input" in {entry.get("route") for entry in entries}
    assert "error" not in {entry["level"] for entry in entries}
    assert not [secret for secret in ("confidential", "hunter2", api.token) if secret in log]

    with in_thread(home) as api:
        runtime.on(api).post("/resume")
        assert runtime.on(api).input(queued, wait=30)["turnId"]


def test_a_second_signal_stops_waiting_for_turns(home):
    with in_process(home, "--drain-timeout", "600") as api:
        api.start().send("time.sleep(600)")
        api.process.terminate()
        wait_until(lambda: api.get("/health").status_code == 503)
        api.process.send_signal(signal.SIGINT)
        assert api.process.wait(30) == 130


@pytest.mark.slow
def test_a_second_host_is_refused_the_home_or_the_port(api, tmp_path):
    for home, cause in ((api.home, "another host is running"), (tmp_path / "new", "can't listen")):
        second = subprocess.run(
            serve_command("--port", str(api.base_url.port)),
            env=os.environ | {"MONAD_HOME": str(home)},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (second.returncode, second.stdout) == (2, "")
        assert second.stderr.startswith(f"error: {cause}")
    assert (api.home / "host.url").read_text().strip() == api.url


@pytest.fixture
def cramped(home, monkeypatch):
    """A host whose home is a file system of 8 MiB."""
    require_sqlite("the records must be on the home's disk")
    monkeypatch.setenv("MESHKIT_TOKEN", "sesame")
    home.mkdir()
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
    wrapper = ["unshare", "-Urm", "sh", "-c", mount, str(home)]
    require(subprocess.run([*wrapper, "true"]).returncode == 0, "no tmpfs can be mounted here")
    with in_process(home, wrapper=wrapper) as api:
        yield api


def fill(api):
    filler = Path(f"/proc/{api.process.pid}/root{api.home}/filler")
    with pytest.raises(OSError, match=rf"Errno {errno.ENOSPC}\b"):
        filler.write_bytes(bytes(9 << 20))
    return filler


@pytest.mark.slow
def test_a_full_disk_stops_the_runtime_and_publishes_nothing_uncommitted(cramped, tmp_path):
    runtime = cramped.start()
    pid = runtime.view()["pid"]
    with runtime.events("/stream/raw") as raw, runtime.events("/stream/convenience") as stream:
        sent = runtime.send(say("safe"), until_exists(tmp_path / "go"), burst(1000, 1000), END)
        published = raw.through("safe")
        filler = fill(cramped)
        unkept = runtime.request("POST", "/input", {"input": script(say("unkept"), END)})
        assert refusal(unkept) == (503, "STORAGE_FAILED")
        (tmp_path / "go").touch()
        published += raw
        assert "disk is full" in list(stream)[-1]["reason"]
    with runtime.events("/stream/raw", sent["cursor"]) as committed:
        assert list(committed) == published
    ending = runtime.view()["lifecycle"]["termination"]
    assert (ending["kind"], ending["error"]["code"]) == ("failed", "STORAGE_FAILED")
    assert not psutil.pid_exists(pid)
    assert cramped.ok("GET", "/v1/mesh/runtimes")["sessions"] == []
    assert cramped.get("/health").status_code == 503
    unrecorded = runtime.get("/connection")

    filler.unlink()
    wait_until(lambda: cramped.get("/health").is_success)
    assert runtime.get("/connection") == unrecorded
    assert [each["state"] for each in runtime.get("/inputs")["inputs"]] == ["uncertain"]
    runtime.post("/resume")
    runtime.run(say("again"))
    assert said(runtime.history()) == ["safe", "again"]
