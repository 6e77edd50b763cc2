"""What the suite does for adapters that are sound, and what it keeps from them."""

import os
import re
import subprocess
import sys
import textwrap

import pytest

import meshkit as mk
from meshkit.testing import check_adapter
from tests.core.testing.sound_adapter import Driver, Shell, Sound
from tests.support import require_sandbox

TOY_ADAPTER = """
import meshkit as mk

class Toy(mk.Driver):
    def send(self, text):
        yield mk.Write({"prompt": text})
        yield mk.TurnStarted()

    def interrupt(self, turn):
        yield mk.Write({"cancel": True})

    def receive(self, frame):
        match frame:
            case {"ask": id, "command": command}:
                decision = yield mk.AskApproval(id, command)
                yield mk.Write({"answer": id, "ok": decision == "allow"})
            case {"end": outcome}:
                yield mk.TurnEnded(outcome)

def project(frame):
    if "say" in frame:
        yield mk.Message(id=frame["id"], text=frame["say"])

@mk.hookimpl
def meshkit_driver(launch):
    open(__file__ + ".runs", "a").write(f"{launch.cwd}\\n")
    return Toy(launch)

@mk.hookimpl
def meshkit_projector():
    return project
"""
FAKE_TOY = """
import json, sys

def emit(**frame):
    print(json.dumps(frame), flush=True)

for number, line in enumerate(sys.stdin):
    prompt = json.loads(line).get("prompt")
    if prompt == "run ls":
        emit(ask=f"call{number}", command="ls")
    elif prompt != "wait":
        emit(id=f"m{number}", say="hi")
        emit(end="aborted" if "cancel" in line else "completed")
"""
TOY_TEST = """
import sys
from meshkit.testing import AdapterConformance

class TestToy(AdapterConformance):
    adapter = "toy"
    command = [sys.executable, "-m", "fake_toy"]
    controls = {"interrupt"}
    prompts = {"reply": "hello", "hang": "wait", "approval": "run ls"}
"""


def not_passed(report):
    return {result.rule: result.status for result in report.results if result.status != "passed"}


def test_a_sound_adapter_passes_every_rule_that_fits_it():
    require_sandbox()
    report = check_adapter(mk.Adapter("sound", Sound()), controls={"steer", "interrupt"})
    unscripted = {r.rule for r in report.results if "scripted model's directives" in r.detail}
    unclaimed = {r.rule for r in report.results if "doesn't claim" in r.detail}
    assert not_passed(report) == dict.fromkeys(unscripted | unclaimed, "skipped")
    assert report.unproved == ("mcp_servers", "output_schema", "tools")
    assert not report.conforms
    assert report["resize"].detail == "the adapter doesn't claim resize"


def test_a_sound_terminal_adapter_passes():
    report = check_adapter(mk.Adapter("shell", Shell()))
    assert report.failures == []
    assert {"resize", "any-split", "history-agrees", "paging"}.isdisjoint(not_passed(report))


@pytest.mark.slow
def test_the_smallest_adapter_passes_and_runs_once_for_all_workers(tmp_path):
    files = {
        "meshkit_toy.py": TOY_ADAPTER,
        "fake_toy.py": FAKE_TOY,
        "test_toy.py": TOY_TEST,
        "toy-1.dist-info/METADATA": "Name: toy\nVersion: 1\n",
        "toy-1.dist-info/entry_points.txt": "[meshkit.adapters]\ntoy = meshkit_toy\n",
    }
    (tmp_path / "toy-1.dist-info").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(textwrap.dedent(text))
    command = [sys.executable, "-m", "pytest", "-rA", "-n", "2", f"--basetemp={tmp_path}/temp"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    passed = set(re.findall(r"^PASSED .*\[(.*)\]", done.stdout, re.M))
    assert {"replies", "interrupt", "approvals", "history-agrees", "crash", "hang"} <= passed
    assert "roots-hold: there is no 'run' prompt" in done.stdout
    assert len(set((tmp_path / "meshkit_toy.py.runs").read_text().splitlines())) == 1


@pytest.mark.slow
def test_what_is_declared_as_not_stored_may_be_missing_from_history():
    class Forgetful(Sound):
        def read(self, path, token, limit):
            page = super().read(path, token, limit)
            page.entries = [e for e in page.entries if e.frame.get("outcome") != "aborted"]
            return page

        def stored_parts(self, frame):
            return [] if frame["type"] == "result" else super().stored_parts(frame)

    def verdict(*not_stored):
        adapter = mk.Adapter("forgetful", Forgetful())
        return (
            check_adapter(adapter, not_stored=not_stored, rules=["history-agrees"])
            .results[0]
            .status
        )

    assert verdict("tool-result") == "failed"
    assert verdict("tool-result", "interrupted") == "passed"


def test_the_program_gets_no_account_and_the_caller_keeps_its_own(tmp_path, monkeypatch):
    seen = tmp_path / "seen"

    class Spy(Driver):
        def start(self):
            seen.write_text(repr([self.launch.env, dict(os.environ)]))
            raise mk.ProviderNotInstalled("that is all")

    monkeypatch.setenv("VENDOR_API_KEY", "the-real-key")
    before = dict(os.environ)
    hooks = type("Hooks", (Sound,), {"driver": Spy, "env": ("VENDOR_*",)})
    with pytest.raises(mk.ProviderNotInstalled, match="that is all"):
        check_adapter(mk.Adapter("spy", hooks()))
    assert "the-real-key" not in seen.read_text()
    assert before["HOME"] not in seen.read_text()
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"prompts": {"greeting": "hi"}}, "'greeting' is no situation"),
        ({"prompts": {"run": "ls"}}, "must hold {command}"),
        ({"not_stored": ["thinking"]}, "'thinking' can't be declared"),
        ({"rules": ["gates"]}, "'gates' is no rule"),
        ({"timeout": 0}, "more than 0"),
    ],
)
def test_a_mistake_in_the_options_is_named(options, says):
    with pytest.raises(mk.InvalidOption, match=re.escape(says)):
        check_adapter(mk.Adapter("sound", Sound()), **options)
