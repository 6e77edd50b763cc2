import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import meshkit as mk
from tests.adapters.demo.mcp_server import SERVER
from tests.host.cli.commands import (
    HOSTILE,
    HOSTILE_SPELLED,
    MESHKIT,
    json_lines,
    meshkit,
    resume_ref,
)
from tests.support import require_sandbox, wait_until


def run(*arguments, **options):
    return meshkit("run", "demo", *arguments, **options)


def start(*arguments):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([MESHKIT, "run", "demo", *arguments], **pipes)


def test_hello_says_that_it_is_a_demo_and_how_to_go_on():
    done = run("hello")
    assert "demo agent" in done.stdout
    assert "meshkit providers" in done.stdout
    assert "To resume: meshkit run demo --resume demo_" in done.stderr


def test_stdout_has_the_answer_alone():
    done = run(
        "[[think hm]] [[run echo out; exit 3]] [[subagent [[say inner]]]] [[say The end]]",
        "--approve",
        "all",
    )
    assert done.stdout == "The end\n"
    assert "hm\n● shell echo out; exit 3\n  └ failed, exit 3: out\n" in done.stderr
    assert "\n    inner\n" in done.stderr


def test_with_no_terminal_tools_are_denied_and_listed():
    done = run("[[run touch ran]] [[write written x]]")
    assert not list(Path().iterdir())
    assert "Denied:\n  shell: touch ran\n  write: write written: x\n" in done.stderr
    assert "--approve all" in done.stderr


def test_json_gives_each_event_once_in_its_final_form():
    events = json_lines(run("tour", "--json"))
    assert len({event["id"] for event in events}) == len(events)
    assert not any(event["streaming"] for event in events)
    assert [e.get("approval") for e in events if e["kind"] == "tool-call"] == ["denied", None]
    assert (events[0]["kind"], events[-1]["reason"]) == ("turn-start", "completed")


def test_raw_gives_exactly_what_the_provider_wrote():
    demo = shlex.join(mk.load_adapter("demo").provider.command)
    Path("tapped").write_text(f"printf 'not \\033[1m json\\r\\n' | tee tap; {demo} | tee -a tap")
    done = run("[[say a b]]", "--raw", "--command", "sh tapped")
    assert "turn/ended" in done.stdout
    assert done.stdout == Path("tap").read_bytes().decode()


def test_hostile_text_is_spelled_out_and_json_keeps_it():
    prompt = f"[[say {HOSTILE}.]] [[notice {HOSTILE}.]]"
    done = run(prompt)
    assert done.stdout == f"{HOSTILE_SPELLED}.\n"
    assert HOSTILE_SPELLED in done.stderr
    as_json = run(prompt, "--json")
    assert json_lines(as_json)[2]["text"] == f"{HOSTILE}."
    assert as_json.stdout.isascii()


def test_a_crash_shows_the_end_of_stderr_made_safe():
    crash = shlex.join([sys.executable, "-c", f"raise SystemExit({HOSTILE!r})"])
    done = run("hi", "--command", crash, code=1)
    assert "exited with code 1" in done.stderr
    assert HOSTILE_SPELLED in done.stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_failed_turn_exits_with_1_and_gives_its_cause_once(form):
    assert run("[[fail 500]]", *form, code=1).stderr.count("error: scripted failure") == 1


def test_the_printed_command_resumes_from_anywhere_and_a_fork_leaves_the_original(tmp_path):
    (tmp_path / "a place").mkdir()
    hint = run("[[say apple]]", "--cwd", "a place").stderr.partition("To resume: meshkit ")[2]
    ref = resume_ref(hint)
    forked = run("[[recall apple]] [[say pear]]", "--cwd", "a place", "--continue", "--fork")
    assert forked.stdout == "remembered\npear\n"
    assert resume_ref(forked.stderr) != ref
    resumed = meshkit(*shlex.split(hint), "[[recall apple]] [[recall pear]]", cwd="/")
    assert resumed.stdout == "remembered\nunknown\n"


def test_the_conversation_options_reach_the_agent(monkeypatch):
    monkeypatch.setenv("PASSED", "passed")
    monkeypatch.setenv("SECRET", "secret")
    Path("rules").write_text("\ufeffkiwi\r\nlime\r\n")
    Path("mcp.json").write_text(
        "\ufeff" + json.dumps({"mcpServers": {"s": {"type": "stdio", **SERVER}}})
    )
    Path("a.png").write_bytes(b"picture")
    prompt = """\ufeff[[model]] [[recall kiwi\r\nlime]] [[recall mango]]
        [[call add {"a": 40, "b": 2}]] [[run echo "<$PASSED $SET $SECRET>"]]"""
    done = run(
        *("-", "--model", "m1", "--instructions-file", "rules", "--instructions", "mango"),
        *("--mcp-config", "mcp.json", "--image", "a.png", "--approve", "all"),
        *("--env", "PASSED", "--env", "SET=a=b"),
        stdin=prompt.encode(),
    )
    assert done.stdout == "m1\nremembered\nremembered\ndone\n"
    for progress in ("└ 42", "<passed a=b >", "image/png"):
        assert progress in done.stderr


def test_with_an_output_schema_stdout_is_the_json_answer():
    Path("schema").write_text('{"type": "object"}')
    done = run('[[say Let me see]] [[say { "a": 1 }]]', "--output-schema", "schema")
    assert done.stdout == '{"a":1}\n'


def test_flags_after_two_dashes_go_to_the_provider():
    assert "unrecognized arguments: --json" in run("hi", "--", "--json", code=1).stderr


def test_only_roots_are_writable(tmp_path):
    require_sandbox()
    for name in ("work", "root", "other"):
        (tmp_path / name).mkdir()
    writes = "[[write ../root/f x]] [[write ../other/f x]]"
    run(writes, "--cwd", "work", "--root", "root", "--approve", "all", "--sandbox", "require")
    assert [path.parent.name for path in tmp_path.glob("*/f")] == ["root"]


def test_a_background_subagent_is_waited_for():
    Path("job").write_text("sleep 0.5; touch finished")
    done = run("[[background [[run sh job]]]]", "--approve", "all")
    assert Path("finished").exists()
    assert "The subagent completed." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["nope", "hi"], 2, "no adapter is named 'nope'"),
        (["demo"], 2, "a chat needs a terminal"),
        (["demo", "-"], 2, "the prompt is empty"),
        (["demo", b"\xff"], 2, "the prompt is not UTF-8"),
        (["demo", "hi", "--json", "--raw"], 2, "not both"),
        (["demo", "hi", "--approve", "ask"], 2, "needs a terminal"),
        (["demo", "hi", "--cwd", "nowhere"], 2, "'nowhere' does not exist"),
        (["demo", "hi", "--command", "nothing"], 2, "'nothing' is not on PATH"),
        (["demo", "hi", "--fork"], 2, "--resume or --continue"),
        (["demo", "hi", "--continue"], 1, "no conversation in"),
        (["demo", "hi", "--resume", "../x"], 1, "no conversation '../x'"),
        (["demo", "hi", "--instructions-file", "/dev/zero"], 2, "limit of 16 MiB"),
        (["demo", "hi", "--instructions-file", "utf-16"], 2, "save it as UTF-8"),
        (["demo", "hi", "--output-schema", "missing"], 2, "(missing): No such file"),
        (["demo", "hi", "--output-schema", os.devnull], 2, "is empty"),
        (["demo", "hi", "--mcp-config", "utf-16"], 2, "must have the form"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(arguments, code, message):
    Path("utf-16").write_text("{}", encoding="utf-16")
    done = meshkit("run", *arguments, code=code)
    assert done.stdout == ""
    assert message in done.stderr.splitlines()[-1]


def test_an_ascii_locale_loses_only_what_it_cannot_show():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run("-", stdin="[[say café]]".encode(), env=ascii_only).stdout == "caf?\n"


def test_stdin_and_stderr_may_be_closed():
    closed = ["sh", "-c", '"$0" run demo "[[say hi]]" <&- 2>&-', MESHKIT]
    assert subprocess.check_output(closed) == b"hi\n"


def test_a_closed_pipe_ends_the_run_quietly():
    with start("[[slow 600]]", "--raw") as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.wait(60) == 128 + signal.SIGPIPE
        assert b"rror" not in process.stderr.read()


@pytest.mark.parametrize("sandbox", ["auto", "off"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_process(number, sandbox):
    prompt = "[[run setsid sleep 600 & touch started; sleep 600]]"
    with start(prompt, "--approve", "all", "--sandbox", sandbox) as process:
        wait_until(Path("started").exists)
        tree = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
        assert b"To resume" in process.stderr.read()
    assert len(tree) > 2
    assert [child for child in tree if child.is_running()] == []
