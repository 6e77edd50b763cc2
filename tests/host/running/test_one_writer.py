"""A conversation has one writer at a time, whichever processes want it."""

import subprocess
import sys

import pytest

import meshkit as mk
from tests.host.hosting import refusal

HOLD = """
import sys, meshkit as mk
with mk.connect_sync("demo", resume=sys.argv[1]):
    print("holding", flush=True)
    sys.stdin.read()
"""


def begin(folder):
    with mk.connect_sync("demo", cwd=folder) as agent:
        agent.send("[[say one]]").wait()
        return agent.conversation


def carry_on(folder, conversation):
    with mk.connect_sync("demo", cwd=folder, resume=conversation) as agent:
        return agent.send("[[say two]]").wait().text


def test_a_second_process_is_refused_until_the_first_is_killed(tmp_path):
    conversation = begin(tmp_path)
    command, pipes = [sys.executable, "-c", HOLD, conversation], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdin=pipes, stdout=pipes) as holder:
        assert holder.stdout.readline() == b"holding\n"
        with pytest.raises(mk.ConversationInUse, match="running already"):
            carry_on(tmp_path, conversation)
        holder.kill()
    assert carry_on(tmp_path, conversation) == "two"


def test_a_host_and_an_embedded_run_each_keep_the_other_out(api):
    agent, folder = api.add_agent("ada", "demo"), api.workspace
    with mk.connect_sync("demo", cwd=folder) as embedded:
        embedded.send("[[say one]]").wait()
        refused = api.try_start(agent, providerSessionRef=(conversation := embedded.conversation))
        assert refusal(refused) == (409, "CONFLICT")
        assert "running already" in refused.text
    runtime = api.start(agent, providerSessionRef=conversation)
    with pytest.raises(mk.ConversationInUse):
        carry_on(folder, conversation)
    runtime.post("/stop")
    assert carry_on(folder, conversation) == "two"
