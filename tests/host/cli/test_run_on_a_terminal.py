import shlex
import sys
from pathlib import Path

from tests.host.cli.commands import HOSTILE, HOSTILE_SPELLED, MESHKIT, finish, on_terminal, plain

QUESTION = r"Allow\? .*no: "
EDITING = "\x1b[?2004h"  # The line editor has taken the keyboard.
DEAF_AGENT = """
import sys
sys.stdin.readline()
print('{"id": 1, "result": {"conversation": "c"}}', flush=True)
sys.stdin.readline()
print('{"method": "turn/started", "params": {"id": "t"}}')
print('{"method": "notice", "params": {"id": "n", "text": "busy", "parent": null}}', flush=True)
sys.stdin.read()
"""


def run(*arguments):
    return on_terminal("run", "demo", *arguments)


def answer(child, typed):
    child.expect(QUESTION)
    child.sendline(typed)


def made():
    return sorted(path.name for path in Path().iterdir())


def test_text_streams_and_ctrl_c_interrupts_the_turn():
    with run("[[slow 6000]]") as child:
        child.expect_exact("0 1 2 ")
        child.sendintr()
        rest = finish(child, 130)
    assert "The turn was interrupted." in rest
    assert "To resume:" in rest


def test_a_second_ctrl_c_stops_an_agent_that_ignores_the_first():
    with run("hi", "--command", shlex.join([sys.executable, "-c", DEAF_AGENT])) as child:
        child.expect("busy")
        child.sendintr()
        child.expect("Ctrl-C again")
        assert child.isalive()
        child.sendintr()
        finish(child, 130)


def test_each_tool_is_asked_for_until_all_are_allowed():
    with run("".join(f"[[run touch {name}]]" for name in "abcde")) as child:
        for typed in ("what?", "y", "n", "", "a"):
            answer(child, typed)
        rest = finish(child)
    assert made() == ["a", "d", "e"]
    assert "Denied:\n  shell: touch b\n  shell: touch c\n" in rest


def test_a_question_shows_the_whole_command_with_nothing_hidden():
    long = "x" * 500
    with run(f"[[run echo {long}\nrm\u200b {HOSTILE}.]]") as child:
        child.expect(QUESTION)
        screen = plain(child.before)
        child.sendeof()
        screen += finish(child)
    assert f"  │ echo {long}\n  │ rm\\u200b {HOSTILE_SPELLED}.\n" in screen
    assert not set(screen) & set("\x1b\x07\x9b\u202e\r")


def test_a_yes_typed_before_the_question_allows_nothing():
    with run("[[run touch a]] [[run touch b]]") as child:
        answer(child, "y\ny")
        answer(child, "n")
        finish(child)
    assert made() == ["a"]


def test_ctrl_c_at_a_question_runs_nothing():
    with run("[[run touch a]]") as child:
        child.expect(QUESTION)
        child.sendintr()
        assert "The turn was interrupted." in finish(child, 130)
    assert made() == []


def test_a_piped_prompt_is_still_asked_about():
    pipeline = f"echo '[[run touch a]]' | {shlex.quote(MESHKIT)} run demo - --json | cat"
    with on_terminal("-c", pipeline, program="sh") as child:
        answer(child, "y")
        assert '"approval":"allowed"' in finish(child)
    assert made() == ["a"]


def test_raw_records_are_made_safe():
    with run("hi", "--raw", "--command", shlex.join(["echo", HOSTILE])) as child:
        screen = finish(child, 1)
    assert HOSTILE_SPELLED in screen
    assert "\x1b" not in screen


def test_stopping_a_background_subagent_is_reported():
    with run("[[background [[slow 6000]]]]") as child:
        child.expect("Waiting for the agent's background work")
        child.sendintr()
        assert "was stopped before it finished" in finish(child, 130)


def test_a_chat_goes_on_after_an_interrupt_an_error_and_a_question():
    def say(text):
        child.expect_exact(EDITING)
        child.send(f"{text}\r")

    with run() as child:
        say("apple [[slow 6000]]")
        child.expect_exact("0 1 ")
        child.sendintr()
        say("[[fail 500]]")
        child.expect("scripted failure")
        say("\x1b[200~[[run touch a\ntouch b]]\x1b[201~")  # A paste of two lines.
        answer(child, "y")
        say("[[recall apple]]")
        child.expect("remembered")
        child.expect_exact(EDITING)
        child.send("[[run touch dropped]]\x03")
        child.expect_exact(EDITING)
        child.sendeof()
        assert "To resume:" in finish(child)
    assert made() == ["a", "b"]


def test_ctrl_c_on_an_empty_line_leaves_a_chat():
    with run() as child:
        child.expect_exact(EDITING)
        child.sendintr()
        assert "To resume:" not in finish(child, 130)
