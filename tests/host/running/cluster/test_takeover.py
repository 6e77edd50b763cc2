"""One host's process is killed or frozen, or the database restarts, and the others carry on."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest
import sqlalchemy as sa

from meshkit import JournalError
from meshkit._journal.protocol import Batch
from meshkit_host._base.errors import Lapsed
from meshkit_host._running import lease
from meshkit_host._store.database import Database
from tests import postgres
from tests.core.toy import END
from tests.host.hosting import events, in_process, in_thread, said
from tests.host.puppet import say, until_exists
from tests.host.running.test_recovery import alive
from tests.host.teams import Team
from tests.support import wait_until

pytestmark = pytest.mark.slow

STUBBORN = "import subprocess; subprocess.Popen(['sh', '-c', 'trap \"\" TERM; exec sleep 600'])"
TICKING = "while True: emit(delta='.', id='m'); time.sleep(0.05)"


@contextmanager
def two_processes(home, url):
    with (
        in_process(home, "--database", url, log="survivor.log") as survivor,
        in_process(home, "--database", url, "--lease", "4") as victim,
    ):
        yield victim, survivor
    assert '"error"' not in survivor.log.read_text() + victim.log.read_text()


def ending(runtime):
    return runtime.view()["lifecycle"].get("termination")


def read_until_cut(stream):
    frames = []
    with pytest.raises(httpx.RemoteProtocolError):
        frames.extend(stream)
    return frames


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_runtime_is_lost_only_once_its_processes_are_gone_and_resumes_elsewhere(home, url, fault):
    with two_processes(home, url) as (victim, survivor), ThreadPoolExecutor() as pool:
        near = victim.start()
        far = near.on(survivor)
        with (
            near.events("/stream/convenience") as direct,
            far.events("/stream/convenience") as forwarded,
        ):
            in_flight, queued = near.send(STUBBORN, TICKING), near.send(say("queued"), END)
            cursor = forwarded.through('"text":".')[-1]["cursor"]
            processes = psutil.Process(victim.process.pid).children(recursive=True)
            providers = [process for process in processes if process.cwd() != "/"]
            assert len(providers) >= 2
            victim.process.send_signal(fault)
            asked_meanwhile = pool.submit(far.get, "/connection")

            assert wait_until(lambda: ending(far))["error"]["code"] == "HOST_LOST"
            assert not any(map(alive, providers))
            assert asked_meanwhile.result()["state"] == "disconnected"
            read_until_cut(forwarded)
            with far.events("/stream/convenience", cursor) as stream:
                closing_event = events(stream)[-1]
            assert (closing_event["id"], closing_event["reason"]) == (
                f"{in_flight['turnId']}:end",
                "error",
            )
            far.post("/resume")
            far.run(say("moved"))
            before = far.view(), far.history()

            victim.process.send_signal(signal.SIGCONT)
            assert "unavailable" not in {frame["kind"] for frame in read_until_cut(direct)}
        if fault == signal.SIGSTOP:
            wait_until(lambda: victim.get("/health").is_success)
            assert (near.view(), near.history()) == before
            near.run(say("through the woken host"))
            victim.start().run(say("on it"))
        assert [far.input(sent)["state"] for sent in (in_flight, queued)] == ["uncertain", "ended"]
        assert said(before[1])[1:] == ["queued", "moved"]


def test_the_database_itself_refuses_a_host_whose_lease_has_expired(home, url):
    """As when its machine was paused, clock and all, and it still thinks that it has time."""

    def write_after_expiry(host):
        with closing(Database(url)) as other, other.write() as tx:
            tx.execute(sa.text("UPDATE hosts SET expires_at = 0"))
        with pytest.raises(JournalError, match="lease"):
            host.journal.append("epoch", Batch(1, "now", [b"record"], []))
        with pytest.raises(Lapsed), host.database.write() as tx:
            tx.execute(sa.text("UPDATE sessions SET title = 'changed'"))
        return host.journal.span("epoch")

    with in_thread(home, database=url, lease=3600) as api:
        runtime = api.start()
        pid = runtime.view()["pid"]
        assert api.inside(write_after_expiry) == (1, 0)
        assert wait_until(lambda: ending(runtime))["error"]["code"] == "HOST_LOST"
        assert not psutil.pid_exists(pid)
        assert api.ok("GET", f"/v1/sessions/{runtime.session}")["session"]["title"] == "work"
        wait_until(lambda: runtime.request("POST", "/resume").is_success)


def test_a_host_whose_event_loop_hangs_loses_its_runtimes(home, url, monkeypatch):
    with in_thread(home, database=url, lease=4) as api:
        runtime = api.start()
        provider = psutil.Process(runtime.view()["pid"])
        with monkeypatch.context() as patch:
            patch.setattr(lease, "HUNG_SECONDS", 0.5)
            api.inside(lambda host: wait_until(lambda: not alive(provider), 25))
        assert wait_until(lambda: ending(runtime))["error"]["code"] == "HOST_LOST"


def test_a_member_works_on_though_each_of_its_writes_is_cut_short_once(home, url):
    def cut_every_other_write(host):
        persist = host.database.persist

        def persist_with_a_cut(change, scope=None):
            cuts = [sa.text("SELECT pg_terminate_backend(pg_backend_pid())")]

            def change_and_disconnect(tx):
                result = change(tx)
                if cuts:
                    tx.execute(cuts.pop())
                return result

            return persist(change_and_disconnect, scope)

        host.database.persist = persist_with_a_cut

    with in_thread(home, database=url) as api:
        team = Team(api, cwd=str(api.workspace))
        team.add("ada")
        api.inside(cut_every_other_write)
        assert team.say("[[run echo once >> ran]] [[say done]]") == ["done"]
        assert (api.workspace / "ran").read_text() == "once\n"
        records = api.ok("GET", f"{team.path}/audit")["records"]
        assert [r["outcome"] for r in records if r["operation"] == "tool.call"] == ["completed"]


def test_input_that_the_journal_fails_on_is_uncertain_and_its_repeat_is_answered(api):
    def fail(*_):
        raise JournalError("the disk is full")

    runtime, key = api.start(), {"idempotency-key": "idem_000000000001"}
    api.inside(lambda host: setattr(host.journal, "append", fail))
    runtime.request("POST", "/input", {"input": "[]"}, key)
    assert wait_until(lambda: ending(runtime))["error"]["code"] == "STORAGE_FAILED"
    repeat = runtime.request("POST", "/input", {"input": "[]"}, key)
    assert repeat.json()["input"]["state"] == "uncertain"


def test_a_turn_that_the_journal_fails_in_is_ended_once_that_works_again(api, tmp_path):
    def fail(*_):
        raise JournalError("the disk is full")

    runtime = api.start()
    with runtime.events("/stream/convenience") as stream:
        runtime.send(say("kept"), until_exists(tmp_path / "go"), END)
        cursor = stream.through("kept")[-1]["cursor"]
    api.inside(lambda host: setattr(host.journal, "append", fail))
    (tmp_path / "go").touch()
    wait_until(lambda: api.get("/health").status_code == 503)
    api.inside(lambda host: delattr(host.journal, "append"))
    wait_until(lambda: api.get("/health").is_success)
    with runtime.events("/stream/convenience", cursor) as stream:
        assert [(e["kind"], e["reason"]) for e in events(stream)] == [("turn-end", "error")]


def test_nothing_is_sent_or_recorded_after_one_failed_write_of_the_journal(api, tmp_path):
    def fail_once(host):
        def fail(*_):
            del host.journal.append
            host.runtimes.get(runtime.id).sender.wake()
            raise JournalError("the disk was full for a moment")

        host.journal.append = fail

    runtime = api.start()
    cut, queued = runtime.send(until_exists(tmp_path / "go"), END), runtime.send(END)
    api.inside(fail_once)
    (tmp_path / "go").touch()
    assert wait_until(lambda: ending(runtime))["error"]["code"] == "STORAGE_FAILED"
    assert [runtime.input(sent)["state"] for sent in (cut, queued)] == ["uncertain", "queued"]


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_turn_and_its_streams_outlast_a_restart_of_the_database(home, url, tmp_path, mode):
    with (
        in_thread(home, database=url, lease=60) as first,
        in_thread(home, database=url, lease=60) as second,
    ):
        far = first.start().on(second)
        state_stream = f"/v1/sessions/{far.session}/mesh-state/stream"
        with far.events("/stream/convenience") as stream, second.events(state_stream) as state:
            sent = far.send(say("before"), until_exists(tmp_path / "go"), say("during"), END)
            frames = stream.through("before")
            with postgres.shared().stopped(mode):
                (tmp_path / "go").touch()
            frames += stream.through("turn-end")
            state.through("mesh.turn_ended")
        assert said(events(frames)) == ["before", "during"]
        assert (far.input(sent)["outcome"], ending(far)) == ("completed", None)
