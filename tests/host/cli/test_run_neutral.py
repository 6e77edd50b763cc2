"""What `meshkit run` shows and asks in the same way for every provider."""

import json
from pathlib import Path

from tests.host.cli.commands import finish, meshkit, on_terminal
from tests.host.cli.test_run_on_a_terminal import EDITING, answer, run


def test_a_diff_and_a_checklist_show_as_such_and_a_commands_output_stays_off_stdout():
    Path("a").write_text("one\ntwo\n")
    prompt = "[[todo x read | ~ edit]] [[edit a two 2]] [[run echo out; sleep 0.1; echo put]]"
    ran = meshkit("run", "demo", prompt, "--approve", "all")
    assert "  [x] read\n  [~] edit\n" in ran.stderr
    assert "  │ @@ -1,2 +1,2 @@\n  │  one\n  │ -two\n  │ +2\n" in ran.stderr
    assert "└ out\n    put\n" in ran.stderr
    assert ran.stdout == "done\n"


def test_edits_allows_a_change_in_the_roots_and_denies_the_rest_with_no_terminal():
    ran = meshkit("run", "demo", "[[write a x]] [[run touch b]]", "--approve", "edits")
    assert [path.name for path in Path().iterdir()] == ["a"]
    assert "Denied:\n  shell: touch b\n" in ran.stderr


def test_reads_asks_about_the_rest_with_its_diff_and_can_remember():
    with run("[[write a x]] [[write a y]] [[write b z]]", "--approve", "reads") as child:
        child.expect_exact("│ +x")
        answer(child, "s")
        child.expect_exact("│ +z")
        answer(child, "n")
        finish(child)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a": "y"}


def test_a_question_is_asked_on_the_terminal_and_a_secret_is_not_echoed():
    with run("[[ask Which? | red | blue]] [[secret Password?]]") as child:
        child.expect(r"(?s)Which\?.*\[2\] blue.*decline: ")
        child.sendline("2")
        child.expect(r"(?s)Answered: blue.*Password\?.*decline: ")
        child.sendline("hunter2")
        rest = finish(child)
    assert "Answered: (secret)" in rest
    assert "hunter2" not in rest


def test_a_budget_fails_the_run_and_is_repeated_in_the_line_that_resumes_it():
    prompt = "[[loop [[run echo >> count]]]]"
    ran = meshkit("run", "demo", prompt, "--approve", "all", "--max-tool-calls", "2", code=1)
    assert Path("count").read_text() == "\n\n"
    assert "error: the budget of 2 tool calls is spent" in ran.stderr
    assert "--max-tool-calls 2" in ran.stderr


def test_a_failure_says_when_to_try_again():
    assert "\nTry again at 20" in meshkit("run", "demo", "[[fail 429 60]]", code=1).stderr


def test_models_lists_what_the_chat_can_switch_to():
    listed = [json.loads(line) for line in meshkit("models", "demo", "--json").stdout.splitlines()]
    assert "demo-priced" in [model["id"] for model in listed]
    steps = {
        "/model": "demo-priced: ",
        "/model demo-priced high": "The next turn uses",
        "[[effort]] [[model]]": r"(?s)high\r\n.*demo-priced\r\n",
        "/mode plan": "in plan mode",
        "[[run touch made]]": "declined",
        "/compact": "The context was compacted",
    }
    with on_terminal("run", "demo", "--approve", "all") as child:
        for typed, shown in steps.items():
            child.expect_exact(EDITING)
            child.send(f"{typed}\r")
            child.expect(shown)
        child.expect_exact(EDITING)
        child.sendeof()
        finish(child)
    assert not Path("made").exists()
