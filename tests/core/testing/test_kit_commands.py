"""`meshkit check`, `new-adapter` and `record`, as their users run them."""

import json
import os
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from meshkit.testing import replay
from tests import pages
from tests.host.cli.commands import json_lines, meshkit

ACP_AGENT = """
import json, sys, time

def send(**frame):
    print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)

fault, waiting = sys.argv[1], None
for frame in map(json.loads, sys.stdin):
    method = frame.get("method")
    if method == "initialize":
        send(id=frame["id"], result={"protocolVersion": 1, "agentCapabilities": {}})
    elif method == "session/new":
        send(id=frame["id"], result={"sessionId": "S"})
    elif method == "session/prompt":
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "hi"}}
        send(method="session/update", params={"sessionId": "S", "update": chunk})
        waiting = frame["id"]
        if fault != "never-ends" and "Count" not in json.dumps(frame):
            send(id=waiting, result={"stopReason": "end_turn"})
    elif method == "session/cancel" and fault == "none":
        send(id=waiting, result={"stopReason": "cancelled"})
"""


@pytest.fixture(autouse=True)
def _in_an_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_acp(fault, *options, code):
    Path("agent.py").write_text(ACP_AGENT)
    command = shlex.join([sys.executable, "agent.py", fault])
    return meshkit("check", "acp", "--command", command, *options, code=code)


@pytest.mark.slow
def test_an_acp_program_is_checked_with_no_prompts():
    [report] = json_lines(check_acp("none", "--json", code=0))
    verdicts = {result["rule"]: result["status"] for result in report["results"]}
    assert (verdicts["interrupt"], verdicts["approvals"]) == ("passed", "skipped")
    assert "approvals" in report["unproved"]
    assert not report["conforms"]


@pytest.mark.slow
def test_a_check_takes_the_options_of_a_run_and_files_for_the_home():
    Path("settings").write_text("url = {model_url}")
    Path("agent.py").write_text(ACP_AGENT)
    (seen := Path("seen").absolute()).mkdir()
    script = f'cat ~/.agent/settings > {seen}/settings; exec "$@"'
    command = shlex.join(["sh", "-c", script, "sh", sys.executable, "agent.py"])
    options = ["--root", "seen", "--home-file", ".agent/settings=settings", "--rule", "starts"]
    options += ["--not-stored", "reasoning", "--json", "--", "none"]
    [report] = json_lines(meshkit("check", "acp", "--command", command, *options))
    assert report["results"][0]["status"] == "passed"
    assert "reasoning" in report["not_stored"]
    assert (seen / "settings").read_text().startswith("url = http://127.0.0.1:")


def test_a_claim_that_was_not_tried_is_listed_and_nothing_is_said_to_conform():
    output = meshkit("check", "demo", "--rule", "gate").stdout
    assert "1 passed, 0 failed" in output
    unproved = output.partition("Claimed, and unproved: ")[2].strip().split(", ")
    assert ("fork" in unproved, "gate" in unproved) == (True, False)
    assert "conforms" not in output


@pytest.mark.parametrize(
    ("fault", "rule"), [("ignores-cancel", "interrupt"), ("never-ends", "turns-end-once")]
)
@pytest.mark.slow
def test_a_failure_names_the_rule_and_shows_the_frames(fault, rule):
    output = check_acp(fault, "--timeout", "2", code=1).stdout
    assert f"{rule} is broken" in output
    assert '"method":"session/prompt"' in output
    assert "Usual cause: The agent's own fault" in output
    assert f"See docs/conformance-rules.md#{rule}" in output


def test_a_check_that_runs_out_of_time_does_not_pass():
    done = meshkit("check", "acp", "--command", "sleep 600", "--time-limit", "1", "--json", code=2)
    [report] = json_lines(done)
    assert report["out_of_time"]
    assert {result["status"] for result in report["results"]} == {"skipped"}
    assert all("time limit" in result["detail"] for result in report["results"])
    assert "the check is incomplete" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["nobody"], "no adapter is named"),
        (["acp"], "has no program of its own"),
        (["acp", "--command", "no-such-program"], "is not on PATH"),
        (["demo", "--prompt", "hello"], "SITUATION=TEXT"),
        (["demo", "--resume", "x"], "the check chooses resume itself"),
        (["demo", "--not-stored", "dreams"], "can't be declared as not stored"),
        (["demo", "--home-file", f"../a/b={__file__}"], "must be in a folder of the home"),
    ],
)
def test_what_cannot_be_checked_is_no_broken_rule(arguments, says):
    assert says in meshkit("check", *arguments, code=2).stderr


# Both shapes get the same test file, which runs the same rules as `check`.
@pytest.mark.slow
@pytest.mark.parametrize(("shape", "tests"), [("stdio", ""), ("acp", "--collect-only")])
def test_a_new_adapter_installs_and_passes_as_generated(tmp_path, shape, tests):
    code = f"""
        meshkit new-adapter acme-code --shape {shape}
        pip install ./acme-code
        meshkit check acme-code > checked
        cd acme-code && pytest -q {tests}
    """
    pages.run(pages.Script([pages.Block(1, "sh", code)], needs=[]), tmp_path)
    checked = (tmp_path / "work/checked").read_text()
    assert all(f"passed  {rule}" in checked for rule in ("approvals", "interrupt", "tools-pair"))
    assert "acme-code conforms." in checked
    project = tomllib.loads((tmp_path / "work/acme-code/pyproject.toml").read_text())
    assert project["project"]["dependencies"] == []


@pytest.mark.parametrize(
    "name", ["../up", "Acme", "a\n", 'a"b', "9lives", "a" * 41, "", "claude_code", "host"]
)
def test_an_awkward_name_is_refused(name):
    said = meshkit("new-adapter", name, code=2).stderr
    assert "can't name a provider" in said or "installed already" in said
    assert list(Path().iterdir()) == []


def test_an_existing_folder_is_left_alone():
    Path("acme").mkdir()
    assert "acme exists" in meshkit("new-adapter", "acme", code=2).stderr
    assert list(Path("acme").iterdir()) == []


def test_a_recording_carries_controls_and_answers_but_no_secret():
    prompts = ["/effort high", "[[effort]]", "[[ask Which? | red | blue]] [[secret Key?]]"]
    answers = ["--answer", "blue", "--answer", "open sesame"]
    meshkit("record", "demo", *prompts, "[[say open sesame]]", "/compact", *answers, "-o", "run")
    assert "sesame" not in Path("run").read_text()
    events = replay("run")
    texts = [event.text for event in events]
    assert {"high", "Answered: blue", "Answered: (secret)"} <= set(texts)
    assert [e.reason for e in events if e.kind == "turn-end"] == ["completed"] * 4
    assert [e.kind for e in events].count("context-compaction") == 1
    steps = map(json.loads, Path("run").read_text().splitlines())
    called = [step["method"] for step in steps if step.get("step") == "called"]
    assert called == ["configure", "send", "send", "send", "compact"]


def test_a_recording_is_masked_and_replays(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "correct horse battery")
    prompts = [f"[[say use correct horse battery in {os.environ['HOME']}/x]]", "[[run echo hi]]"]
    meshkit("record", "demo", *prompts, "--approve", "all", "-o", "run.jsonl")
    text = Path("run.jsonl").read_text()
    assert not any(word in text for word in ("horse", "battery", os.environ["HOME"]))
    assert {"wrote", "read"} <= {json.loads(line).get("step") for line in text.splitlines()}
    events = replay("run.jsonl")
    assert events[2].text == "use [masked] in /home/user/x"
    assert [e.approval for e in events if e.kind == "tool-call"] == ["allowed"]
    assert [e.reason for e in events if e.kind == "turn-end"] == ["completed"] * 2
    assert "exists" in meshkit("record", "demo", "again", "-o", "run.jsonl", code=2).stderr
    assert Path("run.jsonl").read_text() == text
