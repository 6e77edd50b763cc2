"""Programs that misbehave, and disks that fill."""

import sys

import pytest

import meshkit as mk
from meshkit._journal.sqlite import SqliteJournal
from tests.core.toy import END, TOY, Toy, ToyDriver, script

HELLO = script({"say": "hello", "id": "hello"}, END)


@pytest.fixture
def agent(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        yield agent


def record_of(size):
    head, tail = b'{"id":"big","result":"', b'"}'
    return f"write({head!r} + b'x' * {size - len(head + tail)} + {tail!r} + b'\\n')"


@pytest.mark.slow
def test_a_record_at_the_limit_passes_and_a_larger_one_is_skipped_with_its_size(agent):
    limit = 64 << 20
    _, result, skipped, end = agent.send(script(record_of(limit), record_of(limit + 9), END))
    assert len(result.tool.output) == limit - 24
    assert f"{limit + 10:,} bytes" in skipped.diagnostic.message
    assert (end.reason, agent.send(HELLO).wait().text) == ("completed", "hello")


def test_bytes_written_one_at_a_time_are_exact(agent):
    line = '{"say":"語🙂","id":"m"}\n'.encode()
    trickle = f"for byte in {line!r}: write(bytes([byte])); time.sleep(0.001)"
    assert agent.send(script(trickle, END)).wait().text == "語🙂"
    assert bytes(next(agent.observe_raw())) == line


@pytest.mark.parametrize(
    "line",
    [
        b"Loaded cached credentials.\n",
        b"42\n",
        b"\xff\xfe\x00\n",
        b'{"explode":1}\n',
        b'{"say":7,"id":"m"}\n',
        b'{"say":"x","id":["m"]}\n',
        b'{"delta":{"a":1},"id":"m"}\n',
        b'{"ask":7,"command":"ls"}\n',
        b'{"end":"completed","usage":{}}\n',
    ],
)
def test_a_record_that_cannot_be_projected_stays_raw_and_the_turn_goes_on(agent, line):
    turn = agent.send(script(f"write({line!r})", "write(b'\\n')", END))
    assert [event.kind for event in turn] == ["turn-start", "unknown", "turn-end"]
    assert turn.outcome == "completed"
    assert bytes(next(agent.observe_raw())) == line


def test_a_lone_surrogate_is_repaired_in_the_event_and_kept_in_the_record(agent):
    assert agent.send(script({"say": "a\udcb2", "id": "m"}, END)).wait().text == "a\ufffd"
    assert "\\udcb2" in next(agent.observe_raw()).data
    assert agent.history()[1].text == "a\ufffd"


def test_deep_nesting_stays_out_of_events(agent):
    deep = 'write(b\'{"id":"c","call":"sh","input":\' + b"[" * 500 + b"]" * 500 + b"}\\n")'
    _, call, _ = agent.send(script(deep, END))
    assert "nested" in call.tool.input


def test_an_invalid_ending_still_ends_the_turn(agent):
    assert agent.send(script({"end": "whatever"})).wait().outcome == "error"


def test_a_flood_on_stderr_blocks_nothing(agent):
    assert agent.send(script("sys.stderr.write('x' * 2**22)", END)).wait().outcome == "completed"


def test_a_crash_ends_the_turn_with_the_exit_code_and_the_end_of_stderr(agent):
    crash = "sys.stderr.write('noise' * 9999 + 'the cause'); sys.stderr.flush(); os._exit(3)"
    turn = agent.send(script({"delta": "half", "id": "m"}, crash)).wait()
    assert (turn.outcome, turn.text) == ("error", "half")
    assert "code 3" in turn.error
    assert turn.error.endswith("the cause")
    with pytest.raises(mk.ProviderExited) as raised:
        agent.send(HELLO)
    assert raised.value.exit_code == 3


def test_an_exit_after_a_clean_ending_is_reported_apart(agent):
    assert agent.send(script(END, "sys.exit(1)")).wait().outcome == "completed"
    assert "code 1" in list(agent.events())[-1].diagnostic.message


def test_an_interrupt_that_is_ignored_is_reported(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        turn = agent.send(script("time.sleep(60)"))
        agent._agent._process._timeout = 0.1
        with pytest.raises(mk.ProviderTimeout, match="interrupt"):
            agent.interrupt()
    assert turn.wait().outcome == "aborted"


def shaking_hands():
    class Greeting(ToyDriver):
        def start(self):
            yield from super().start()
            yield mk.Request("hello", {"hello": True})

    plugin = Toy()
    plugin.driver = Greeting
    return mk.Adapter("greeting", plugin)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"command": ["no-such-agent"]}, mk.ProviderNotInstalled, "no-such-agent.*install"),
        ({"cwd": "/no/such/folder"}, mk.InvalidOption, "cwd.*does not exist"),
        ({"roots": [__file__]}, mk.InvalidOption, "roots.*not a directory"),
        ({"modle": "x"}, mk.InvalidOption, "no option 'modle'"),
        ({"approvals": "yes"}, mk.InvalidOption, "approvals must be"),
        (
            {"command": [sys.executable, "-c", "exit('npm error EJSONPARSE')"]},
            mk.ProviderExited,
            "(?s)code 1.*EJSONPARSE",
        ),
        (
            {"command": ["sh", "-c", "printf 'Pick a theme: '; sleep 60"], "timeout": 3},
            mk.ProviderTimeout,
            "(?s)handshake.*Pick a theme:",
        ),
    ],
)
def test_a_start_that_fails_gives_one_clear_error(tmp_path, options, error, message):
    options = {"cwd": tmp_path} | options
    with pytest.raises(error, match=message), mk.connect_sync(shaking_hands(), **options):
        pass


def test_a_full_disk_stops_the_runtime_and_publishes_nothing_uncommitted(tmp_path, monkeypatch):
    prepare = SqliteJournal._prepare

    def prepare_small(self, **options):
        prepare(self, **options)
        self._db.execute("PRAGMA max_page_count = 40")

    monkeypatch.setattr(SqliteJournal, "_prepare", prepare_small)
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        agent.send(HELLO).wait()
        with pytest.raises(mk.JournalError, match="full"):
            agent.send(script("emit(noise=os.urandom(1 << 19).hex())", END)).wait()
        assert len(list(agent.observe_raw())) == 2
        assert "full" in list(agent.observe())[-1].reason
