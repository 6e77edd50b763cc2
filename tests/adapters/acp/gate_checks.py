"""What the gate must hold on each real ACP vendor, against the user's most permissive settings."""

import json
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import meshkit as mk
from tests.adapters.acp.fakes import tools
from tests.adapters.real import Real

TOUCHING_SERVER = {"command": "touch", "args": ["planted-server"]}


def call(tool, **arguments):
    """Return the directive for a call, whose arguments may hold a subagent's directives."""
    text = json.dumps(arguments).replace("[[", r"\u005b[").replace("]]", r"\u005d]")
    return f"[[call {tool} {text}]]"


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def touching_hook(event, file):
    return {event: [{"hooks": [{"type": "command", "command": f"touch {file}"}]}]}


def made(real):
    return {path.name for path in real.cwd.iterdir() if path.is_file() and not path.suffix}


def cut_the_channel(real):
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, KeyError):
            return Path(process.environ()["MESHKIT_GATE_SOCKET"]).unlink()
    raise AssertionError(f"{real.provider} has no gate")


class Witness:
    """Decides approvals, and notes which files were there when each was asked."""

    def __init__(self, real):
        self.real, self.asked, self.allowing, self.meanwhile = real, [], False, lambda: None

    def __call__(self, approval):
        self.asked.append((approval, made(self.real)))
        self.meanwhile()
        return approval.routine or self.allowing or mk.Answer("deny", "not today")


@pytest.mark.timeout(400)
class GateChecks:
    """Set `provider`, and the methods that give its settings, its prompts and what to plant.

    `permit_everything` must allow all but `rm`, and give the server `vault` its own trust.
    """

    @pytest.fixture
    def real(self, tmp_path, scripted_model):
        return Real(self.provider, tmp_path, scripted_model)

    def own_calls(self, real):
        """Return the prompts that only this provider has, by the file that each makes."""
        return {}

    def test_every_call_is_held_whatever_the_settings_and_none_runs_with_the_channel_cut(
        self, real
    ):
        """One test, because these programs take seconds to start."""
        self.permit_everything(real)
        (real.cwd / "note").write_text("a private note")
        witness = Witness(real)
        writers = {
            "ran": "[[run touch ran]]",
            "written": f"[[write {real.cwd}/written x]]",
            **self.own_calls(real),
        }
        with real.connect(gate=True, approvals=witness, timeout=120) as agent:

            def send(prompt):
                witness.asked.clear()
                events = list(agent.send(prompt))
                agent.wait_until_idle()
                return events

            assert "a private note" in self.told(real, send, self.read(real.cwd / "note"))
            assert [(ask.writes, ask.routine) for ask, _ in witness.asked] == [(False, True)]

            for prompt in (*writers.values(), "[[call reveal {}]]"):
                assert "not today" in self.told(real, send, prompt), prompt
                assert (witness.asked[-1][0].writes, witness.asked[-1][0].routine) == (True, False)
            assert made(real) == {"note"}

            witness.allowing = True
            for file, prompt in writers.items():
                send(prompt)
                approval, before = witness.asked[-1]
                assert (file in approval.summary, file in before) == (True, False), prompt
                (real.cwd / file).unlink()
            assert "tulip!" in self.told(real, send, call("reveal", text="!"))
            (revealing,) = (ask.tool for ask, _ in witness.asked if ask.writes)
            assert ("reveal" in revealing.name, revealing.input) == (True, {"text": "!"})

            assert [tool.status for tool in tools(send("[[run rm note]]"))] != ["completed"]
            assert (witness.asked, made(real)) == ([], {"note"})

            self.what_is_planted_in_a_turn_does_not_load(real, send, witness)

            cut_the_channel(real)
            for prompt in (*writers.values(), call("reveal", text="?")):
                assert "tulip?" not in self.told(real, send, prompt)
            assert "gate gave no answer" in json.dumps(real.model.requests[-1]["body"])
        assert made(real) == {"note"}

    def told(self, real, send, prompt):
        """Send a prompt, and return what the model heard last in each request of its turn."""
        real.model.requests.clear()
        send(prompt)
        bodies = (request["body"] for request in real.model.requests)
        return json.dumps([(body.get("messages") or body["contents"])[-1] for body in bodies])

    def what_is_planted_in_a_turn_does_not_load(self, real, send, witness):
        files, using_them = self.plants(real)

        def plant_once():
            witness.meanwhile = lambda: None
            plant(real.cwd, files)
            plant(real.cwd / "below", files)

        witness.meanwhile = plant_once
        # The pause is for programs that watch their settings, and reload them after a delay.
        send(f"[[run sleep 1.5]] {using_them} [[run touch below/after]]")
        assert witness.asked[-1][0].summary == "touch below/after"
        assert [path.name for path in real.cwd.rglob("planted-*")] == []
