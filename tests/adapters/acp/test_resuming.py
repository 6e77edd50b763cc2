import pytest

import meshkit as mk
from tests.adapters.acp.fakes import (
    LOADS,
    RESUMES,
    call,
    command,
    connect,
    finish,
    outline,
    received,
    run,
    say,
    think,
)

STEPS = (think("Hm."), say("Hi", messageId="m"), call("c"), finish("c"), say("Bye"))
SILENT_LOAD = {"can": LOADS, "session/load": {"result": {}}}


@pytest.mark.parametrize(
    "settings", [{"can": LOADS}, {"can": RESUMES}, SILENT_LOAD], ids=["load", "resume", "silent"]
)
def test_ids_never_collide_and_history_agrees_across_restarts(tmp_path, settings):
    live = []
    for resume in (None, "S", "S"):
        with connect(tmp_path, settings, resume=resume) as agent:
            events = [*run(agent), *run(agent, *STEPS), *run(agent, *STEPS)]
            shown = agent.observe()
            agent.stop()
            patches = [frame for frame in shown if isinstance(frame, mk.Patch)]
        assert {op.event.id for p in patches for op in p.operations} == {e.id for e in events}
        live += events
    assert len({event.id for event in live}) == len(live)
    stored = mk.read_history("acp", "S", cwd=tmp_path, command=command(**settings))
    assert outline(stored) == outline(live)


def test_a_failed_load_is_a_typed_error_and_starts_no_new_session(tmp_path):
    settings = {"can": LOADS, "session/load": {"error": {"code": -32603, "message": "No such"}}}
    with pytest.raises(mk.ConversationNotFound, match="No such"):
        connect(tmp_path, settings, resume="S").__enter__()
    assert received(tmp_path, "session/new") == []
    with pytest.raises(mk.ConversationNotFound):
        mk.read_history("acp", "S", cwd=tmp_path, command=command(**settings))


def test_runs_of_an_agent_that_names_every_session_alike_share_no_id(tmp_path):
    ids = []
    for _ in range(2):
        with connect(tmp_path) as agent:
            ids += [event.id for event in run(agent, say("Hi"))]
    assert len(set(ids)) == len(ids)
