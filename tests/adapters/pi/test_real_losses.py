"""What could be lost without a word: commands, tokens, and conversations that moved."""

import json

import pytest

import meshkit as mk
from tests.adapters.pi.support import comparable
from tests.adapters.real import Real, of_kind
from tests.support import require_sandbox, wait_until


@pytest.fixture
def pi(tmp_path, scripted_model):
    return Real("pi", tmp_path, scripted_model)


def test_compact_compacts_or_says_why_not_and_other_commands_are_text(pi):
    file = pi.home / ".pi/agent/settings.json"
    settings = json.loads(file.read_text()) | {"compaction": {"keepRecentTokens": 1}}
    file.write_text(json.dumps(settings))
    with pi.connect() as agent:
        live = [*agent.send("[[say one]]"), *agent.send("[[say two]]")]
        live += (events := list(turn := agent.send("/compact mind the walnut")))
        assert [event.kind for event in events[1:-1]] == ["user-message", "context-compaction"]
        assert turn.outcome == "completed"
        assert turn.usage.total > 0
        assert "mind the walnut" in json.dumps(pi.model.requests)

        live += (turn := agent.send("/compact"))
        assert (turn.outcome, turn.error) == ("error", "Nothing to compact (session too small)")
        live += (turn := agent.send("/model [[say three]]"))
        assert turn.text == "three"
        assert comparable(agent.history()) == comparable(live)


def test_the_tokens_of_a_running_turn_are_in_history_and_count_once(pi):
    def spent(events):
        return sum(event.usage.total for event in events if event.usage)

    with pi.connect(approvals="ask") as agent:
        turn = agent.send("[[run touch made]]")
        (approval,) = wait_until(agent.approvals)
        so_far = agent.history()
        assert (spent(so_far), of_kind(so_far, "turn-end")) == (110, [])
        agent.approve(approval.id)
        events = list(turn)
    assert spent({event.id: event for event in [*so_far, *events]}.values()) == 220


def test_a_conversation_in_a_linked_folder_is_saved_and_names_its_old_directory(pi):
    require_sandbox()
    (pi.home / ".pi/agent/sessions").symlink_to(synced := pi.make("home/synced"))
    with pi.connect(sandbox="require") as agent:
        agent.send("pelican").wait()
        ref = agent.conversation
    assert list(synced.rglob(f"*{ref}.jsonl"))
    old, pi.cwd = pi.cwd, pi.cwd.rename(pi.folder / "renamed")
    with pytest.raises(mk.ConversationNotFound, match=f"held in {old}"), pi.connect(resume=ref):
        pass
    with pi.connect(resume=ref, fork=True) as agent:
        assert agent.send("[[recall pelican]]").wait().text == "remembered"
