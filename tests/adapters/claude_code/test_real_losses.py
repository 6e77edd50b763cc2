"""What could be lost without a word: background work, answers and conversations."""

import meshkit as mk
from tests.adapters.real import assert_history_agrees, of_kind, read_turns
from tests.support import require_sandbox, wait_until


def test_a_background_command_is_waited_for_and_named_when_it_has_to_be_ended(claude):
    def in_background(command):
        return f'[[call Bash {{"command": "{command}", "run_in_background": true}}]]'

    with claude.connect(approvals="allow") as agent:
        stream = agent.events()
        agent.send(in_background("sleep 2; touch built")).wait()
        agent.wait_until_idle()
        assert (claude.cwd / "built").exists()
        assert_history_agrees(agent, read_turns(stream, 2), ignore=lambda e: e.kind == "system")
        agent.send(in_background("sleep 600")).wait()
        agent.stop()
        assert [e for e in stream if e.diagnostic and "sleep 600" in e.diagnostic.message]


def test_a_broken_stream_gives_its_answer_once(claude):
    with claude.connect(env={"CLAUDE_CODE_MAX_RETRIES": "2"}) as agent:
        turn = agent.send("[[break alpha beta gamma]]")
        assert_history_agrees(agent, list(turn), ignore=lambda event: event.kind == "system")
    assert turn.text == "alpha beta gamma"


def test_the_tokens_of_a_running_turn_are_in_history_and_count_once(claude):
    def spent(events):
        return sum(event.usage.total for event in events if event.usage)

    with claude.connect(approvals="ask") as agent:
        turn = agent.send("[[run touch made]]")
        (approval,) = wait_until(agent.approvals)
        wait_until(lambda: spent(agent.history()) == 110)
        so_far = agent.history()
        assert of_kind(so_far, "turn-end") == []
        agent.approve(approval.id)
        events = list(turn)
    assert spent({event.id: event for event in [*so_far, *events]}.values()) == 220


def test_a_conversation_in_a_linked_folder_is_saved_and_follows_a_rename(claude):
    require_sandbox()
    (claude.make("home/.claude") / "projects").symlink_to(synced := claude.make("home/synced"))
    with claude.connect(sandbox="require") as agent:
        first = list(agent.send("pelican"))
        ref = agent.conversation
    assert list(synced.rglob(f"{ref}.jsonl"))
    claude.cwd = claude.cwd.rename(claude.folder / "renamed")
    with claude.connect(sandbox="require", resume=ref) as agent:
        second = list(turn := agent.send("[[recall pelican]]"))
        assert turn.text == "remembered"
        assert_history_agrees(agent, second, earlier=first)
    assert [found.ref for found in mk.list_conversations("claude-code", **claude.program)] == [ref]
