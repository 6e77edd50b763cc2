import sys

import pytest

import meshkit as mk
from tests.adapters.real import wait_for_text

PYTHON = [sys.executable, "-I", "-i"]
BASH = ["bash", "--norc", "--noprofile"]


@pytest.fixture
def connect(tmp_path):
    def connect(command, **settings):
        env = {f"MESHKIT_TERMINAL_{name.upper()}": str(value) for name, value in settings.items()}
        env["LC_ALL"] = "C.UTF-8"
        return mk.connect_sync("terminal", command=command, cwd=tmp_path, env=env)

    return connect


def ask(agent, text):
    turn = agent.send(text).wait()
    assert turn.outcome == "completed", turn.error
    return turn.text


def test_python_answers_without_its_banner_prompt_or_echo(connect):
    with connect(PYTHON) as agent:
        assert ask(agent, "1+1") == "2"
        assert ask(agent, "7") == "7"
        assert ask(agent, "x = 1") == ""
        assert ask(agent, "for n in range(2):\n\tprint(n)\n") == "0\n1"
        assert ask(agent, f"len('{'x' * 6000}')") == "6000"
        assert ask(agent, "print('漢字' * 50, end='')") == "漢字" * 50
        ref = agent.conversation
        history = agent.history()
    assert [e.text for e in history if e.kind == "assistant-message"][:2] == ["2", "7"]
    assert any(e.kind == "system" and e.text.startswith("Python 3") for e in history)
    stored = mk.read_history("terminal", ref)
    assert [event.id for event in stored] == [event.id for event in history]


@pytest.mark.parametrize("shell", [BASH, ["sh"]], ids=["bash", "sh"])
def test_a_shell_turn_lasts_until_the_prompt(connect, shell):
    with connect(shell, prompt="[$#>] ", quiet=0.5) as agent:
        assert ask(agent, "echo one; sleep 1; echo two") == "one\ntwo"
        assert ask(agent, "echo a\necho b") == "a\nb"
        assert ask(agent, "cat <<END\nhere\nEND") == "here"
        assert ask(agent, "seq 3000") == "\n".join(map(str, range(1, 3001)))
        assert ask(agent, f"echo {'y' * 5000} | wc -c").strip() == "5001"
        assert ask(agent, r"printf '10%%\r\033[32m100%%\033[0m\n'") == "100%"
        agent.resize(132, 40)
        assert ask(agent, "stty size") == "40 132"


@pytest.mark.parametrize("shell", [BASH, ["sh"]], ids=["bash", "sh"])
def test_an_interrupt_stops_the_command_and_keeps_the_shell(connect, shell):
    with connect(shell) as agent:
        wait_for_text(turn := agent.send("sh -c 'echo started; exec sleep 600'"))
        agent.interrupt()
        assert turn.wait().outcome == "aborted"
        assert ask(agent, "echo alive") == "alive"
        assert ask(agent, "exit 0") in ("", "exit")


@pytest.mark.slow
def test_cat_gives_back_its_input_once(connect):
    long = " ".join(map(str, range(1500)))
    with connect("cat") as agent:
        assert ask(agent, "one\ntwo\r\ntwo") == "one\ntwo\ntwo"
        assert ask(agent, "a\x03b\x04\x1b[2J\x7f") == "a␃b␄␛[2J␡"
        assert ask(agent, long) == long


def test_a_one_shot_program_ends_the_turn_by_exiting(connect):
    with connect(["sh", "-c", r'read name; printf "\033[1mhello\033[0m $name\n"']) as agent:
        raw = agent.observe_raw()
        assert ask(agent, "you") == "hello you"
        output = "".join(frame.data for frame in raw if isinstance(frame, mk.RawFrame))
    assert output == "you\r\n\x1b[1mhello\x1b[0m you\r\n"


def test_a_failed_exit_is_an_error_that_keeps_the_output(connect):
    with connect(["sh", "-c", "read line; echo broken; exit 3"]) as agent:
        turn = agent.send("go").wait()
    assert (turn.outcome, turn.text) == ("error", "broken")
    assert "code 3" in turn.error


def test_a_filter_can_be_given_the_end_of_its_input(connect):
    with connect("sort", eof=1) as agent:
        assert ask(agent, "b\na") == "a\nb"


@pytest.mark.slow
def test_a_program_that_starts_after_the_input_was_typed(connect):
    with connect(["sh", "-c", 'sleep 2.5; exec "$@"', "sh", *PYTHON]) as agent:
        turn = agent.send("1+1").wait()
        assert turn.text == "2"
        assert any("Python" in e.text for e in agent.history() if e.kind == "system")
        assert ask(agent, "2+2") == "4"


def test_a_silent_program_ends_the_turn_with_a_warning(connect):
    with connect(["sh", "-c", "cat >/dev/null"], quiet=0.1, patience=0.3) as agent:
        events = list(agent.send("hello"))
    assert "MESHKIT_TERMINAL_PATIENCE" in events[-2].text
    assert events[-1].reason == "completed"


@pytest.mark.parametrize("setting", [{"quiet": "soon"}, {"patience": -1}, {"prompt": "("}])
def test_a_bad_setting_is_named(connect, setting):
    with pytest.raises(mk.InvalidOption, match=min(setting).upper()), connect("cat", **setting):
        pass


def test_single_keys_reach_a_command_and_control_c_ends_its_turn(connect):
    with connect(BASH, prompt="[$#] ", patience="inf") as agent:
        wait_for_text(turn := agent.send("echo key; read -rsn1 key; echo got $key"))
        agent.press("y")
        assert turn.wait().text == "key\ngot y"
        wait_for_text(turn := agent.send("sh -c 'echo started; exec sleep 600'"))
        agent.press("\x03")
        assert turn.wait().outcome == "aborted"
        with pytest.raises(mk.InvalidOption, match="keys must"):
            agent.press("")
