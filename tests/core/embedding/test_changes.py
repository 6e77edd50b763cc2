import threading
from pathlib import Path

import anyio
import pytest

import meshkit as mk
from meshkit._system.snapshots import folder, taking
from tests.support import require_sandbox, wait_until


@pytest.fixture
def options(tmp_path):
    (tmp_path / "file").write_text("mine\n")
    return {"cwd": tmp_path, "approvals": "allow", "sandbox": "off", "track_changes": True}


def notices(turn):
    return [event.text for event in turn if event.kind == "system"]


@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_a_turn_has_its_changes_and_is_undone(options, tmp_path, sandbox):
    if sandbox == "require":
        require_sandbox()
    with mk.connect_sync("demo", **options | {"sandbox": sandbox}) as agent:
        first = agent.send("[[run echo its > file; echo new > added]]")
        queued, idle = agent.send("[[run touch later]]"), agent.send("[[say hi]]").wait()

        assert first.wait().changes == [
            mk.FileChange.between("added", None, "new\n"),
            mk.FileChange.between("file", "mine\n", "its\n"),
        ]
        assert ([change.path for change in queued.changes], idle.changes) == (["later"], [])
        assert agent.undo(idle) == []
        assert [change.kind for change in agent.undo(first, paths=["added"])] == ["delete"]
        assert agent.undo(first) == [mk.FileChange.between("file", "its\n", "mine\n")]
        assert agent.changes() == queued.changes

    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "later"]


def test_with_no_tracking_there_are_no_changes_and_no_undo(options):
    with mk.connect_sync("demo", **options | {"track_changes": False}) as agent:
        turn = agent.send("[[run rm file]]").wait()

        assert turn.changes is None
        with pytest.raises(mk.Unsupported, match="track_changes=True"):
            agent.undo(turn)
    assert not (Path.home() / ".meshkit/snapshots").exists()


def test_a_turn_that_is_stopped_keeps_its_changes(options, tmp_path):
    with mk.connect_sync("demo", **options) as agent:
        turn = agent.send("[[run rm file; sleep 600]]")
        wait_until(lambda: not (tmp_path / "file").exists())
        with pytest.raises(mk.UndoRefused, match="is running"):
            agent.undo(turn)

    assert turn.wait().outcome == "aborted"
    agent.undo(turn)
    assert (tmp_path / "file").read_text() == "mine\n"


def test_work_in_the_background_is_tracked(options, tmp_path, tmp_path_factory):
    go = tmp_path_factory.mktemp("signal") / "go"
    with mk.connect_sync("demo", **options) as agent:
        script = f"until test -e {go}; do sleep 0.01; done; rm file"
        assert agent.send(f"[[background [[run {script}]]]]").wait().changes == []
        go.touch()
        agent.wait_until_idle()

        assert wait_until(agent.changes) == [mk.FileChange.between("file", "mine\n", None)]


def test_a_folder_that_is_too_large_is_said_to_be_so_once_and_the_turn_runs(options, monkeypatch):
    monkeypatch.setattr(taking, "MAX_NEW_BYTES", 1)
    with mk.connect_sync("demo", **options) as agent:
        first, second = agent.send("[[say one]]"), agent.send("[[say two]]")

        [notice] = notices(first)
        assert "not tracked" in notice
        assert "too large" in notice
        assert (notices(second), first.text, first.changes) == ([], "one", None)


@pytest.mark.anyio
async def test_a_slow_snapshot_is_not_the_providers_silence_and_holds_up_no_stop(
    options, monkeypatch
):
    began, go_on, take = threading.Event(), threading.Event(), folder.take_snapshot

    def slowly(*arguments, **keywords):
        began.set()
        go_on.wait()
        return take(*arguments, **keywords)

    async def send():
        assert (await (await agent.send("hi")).wait()).outcome == "aborted"

    monkeypatch.setattr(folder, "take_snapshot", slowly)
    try:
        async with mk.connect("demo", **options) as agent, anyio.create_task_group() as tasks:
            agent._process._timeout = 0.05
            tasks.start_soon(send)
            await anyio.to_thread.run_sync(began.wait)
            await anyio.sleep(0.3)

            assert not agent._process.stopping
            await agent.stop()
    finally:
        go_on.set()
