"""What the real vendor programs must do besides passing the conformance suite."""

import base64
import json

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import outline, texts, tools
from tests.adapters.mcp_server import vault
from tests.adapters.real import Real, wait_for_text
from tests.support import require_sandbox

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501


def edit_settings(path, **changes):
    settings = json.loads(path.read_text())
    for name, value in changes.items():
        settings[name] = settings.get(name, {}) | value
    path.write_text(json.dumps(settings))


def spoken(events):
    return outline(event for event in events if event.kind != "system" and not event.parent_id)


def spent(events):
    return [event.usage for event in events if event.kind == "turn-end"]


class Decider:
    asked, allowing = 0, False

    def __call__(self, approval):
        self.asked += 1
        return self.allowing


@pytest.mark.timeout(400)
class VendorChecks:
    """Set `provider`, another `model` than the default, and `allow_everything_but_rm`."""

    @pytest.fixture
    def real(self, tmp_path, scripted_model):
        return Real(self.provider, tmp_path, scripted_model)

    def test_denials_and_options_hold_in_a_conversation_and_after_its_resume(self, real):
        """One test, because these programs take seconds to start."""
        require_sandbox()
        self.allow_everything_but_rm(real)
        root, decide = real.make("other root"), Decider()
        options = {"model": self.model, "instructions": "Speak like a heron.", "roots": [root]}
        options |= {
            "mcp_servers": {"vault": vault("tulip")},
            "approvals": decide,
            "timeout": 120,
        }
        options |= (private := {"private_conversations": real.make("member")})
        with real.connect(**options) as agent:
            denied = self.writes_ask_whatever_the_users_settings_allow(real, agent, decide)
            live, aborted = self.options_reach_the_model(real, agent, root, "heron")
        assert [path.name for path in real.cwd.iterdir() if path.name[0] != "."] == ["kept"]
        options["instructions"] = "Speak like a stork."
        with real.connect(resume=(ref := agent.conversation), **options) as agent:
            live_again, aborted_again = self.options_reach_the_model(real, agent, root, "stork")
        live += live_again
        every = [*denied, *live, *aborted, *aborted_again]
        assert len({event.id for event in every}) == len(every)

        assert mk.list_conversations(self.provider, **real.program) == []
        own = real.program | private
        stored, ids = mk.read_history(self.provider, ref, **own), {e.id for e in live}
        for events in (denied, stored):
            changes = [change for call in tools(events, "tool-call") for change in call.changes]
            assert [change.kind for change in changes] == ["add", "modify"]
        assert [t for t in tools(stored) if t.status == "declined"] == [
            t for t in tools(denied) if t.status == "declined"
        ]
        stored = [event for event in stored if event.id in ids]
        assert (spoken(stored), spent(stored)) == (spoken(live), spent(live))
        assert [c.ref for c in mk.list_conversations(self.provider, **own)] == [ref]
        assert mk.list_conversations(self.provider, **own | {"cwd": root}) == []

    def writes_ask_whatever_the_users_settings_allow(self, real, agent, decide):
        (real.cwd / "kept").write_text("x")
        prompts = [
            "[[run uniq kept a]]",
            "[[run > kept]]",
            f"[[write {real.cwd / 'b'} x]]",
            f"[[write {real.cwd / 'kept'} y]]",
            "[[call reveal {}]]",
        ]
        live = [event for prompt in prompts for event in agent.send(prompt)]
        assert [tool.status for tool in tools(live) if tool.kind != "search"] == ["declined"] * 5
        assert (real.cwd / "kept").read_text() == "x"
        decide.allowing = True
        live += agent.send("[[run rm kept]]")
        assert decide.asked == 5
        return live

    def options_reach_the_model(self, real, agent, root, bird):
        """Gives the events of a turn that completed, and of one that was interrupted."""
        real.model.requests.clear()
        work = "[[think Hm.]] [[call reveal {}]] [[run echo x > '../other root/made']] [[say Ok.]]"
        live = list(agent.send(work, images=[mk.Image("image/png", base64.b64decode(PIXEL))]))
        wait_for_text(aborted := agent.send("[[slow 600]]"))
        agent.interrupt()
        replies = len(tools(live)) + 1  # Qwen Code searches for an MCP tool first.
        assert (texts(live), [usage.total for usage in spent(live)]) == (["Ok."], [110 * replies])
        (root / "made").unlink()
        assert not any(bird in " ".join(argv) for argv in real.processes())
        last = real.model.requests[-1]
        assert self.model.rpartition("/")[2] in last["path"] + last["body"].get("model", "")
        assert [w for w in (bird, "tulip", PIXEL[:8]) if w not in json.dumps(last["body"])] == []
        return live, list(aborted)
