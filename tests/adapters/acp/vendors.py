"""What the real vendor programs must do besides passing the conformance suite."""

import base64
import json
import sys
from pathlib import Path

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import outline, texts, tools
from tests.adapters.real import Real, wait_for_text

MCP_SERVER = Path(__file__).parent.parent / "pi" / "mcp_server.py"
SERVERS = {
    "vault": {"command": sys.executable, "args": [str(MCP_SERVER)], "env": {"SECRET": "tulip"}}
}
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


@pytest.mark.timeout(400)
class VendorChecks:
    """Set `provider`, another `model` than the default, and `allow_everything_but_rm`."""

    @pytest.fixture
    def real(self, tmp_path, scripted_model):
        return Real(self.provider, tmp_path, scripted_model)

    def test_writes_ask_and_denials_hold_whatever_the_users_settings_allow(self, real):
        self.allow_everything_but_rm(real)
        (real.cwd / "kept").write_text("x")
        asked = []

        def decide(approval):
            asked.append(approval)
            return "rm " in approval.summary

        prompts = ["[[run touch a]]", f"[[write {real.cwd / 'b'} x]]", "[[call reveal {}]]"]
        with real.connect(approvals=decide, mcp_servers=SERVERS, timeout=120) as agent:
            live = [event for prompt in prompts for event in agent.send(prompt)]
            assert [tool.status for tool in tools(live)] == ["declined"] * 3
            live += agent.send("[[run rm kept]]")
        assert len(asked) == 3
        assert [path.name for path in real.cwd.iterdir() if path.name[0] != "."] == ["kept"]
        stored = mk.read_history(self.provider, agent.conversation, **real.program)
        assert tools(stored)[:3] == tools(live)[:3]

    def test_options_reach_the_model_and_a_resume_carries_on_with_new_ids(self, real):
        root = real.make("other root")
        options = {"model": self.model, "instructions": "Speak like a heron.", "roots": [root]}
        options |= {"mcp_servers": SERVERS, "approvals": "allow", "timeout": 120}
        work = "[[think Hm.]] [[call reveal {}]] [[run echo x > '../other root/made']] [[say Ok.]]"
        live, aborted, ref = [], [], None
        for _ in range(2):
            real.model.requests.clear()
            with real.connect(resume=ref, **options) as agent:
                ref = agent.conversation
                live += agent.send(work, images=[mk.Image("image/png", base64.b64decode(PIXEL))])
                wait_for_text(turn := agent.send("[[slow 600]]"))
                agent.interrupt()
                aborted += turn
                assert not any("heron" in " ".join(argv) for argv in real.processes())
            last = real.model.requests[-1]
            assert self.model.rpartition("/")[2] in last["path"] + last["body"].get("model", "")
            missing = [
                w for w in ("heron", "tulip", PIXEL[:8]) if w not in json.dumps(last["body"])
            ]
            assert missing == []
        assert (root / "made").exists()
        assert texts(live) == ["Ok.", "Ok."]
        assert [usage.total for usage in spent(live)] == [330, 330]
        assert len({event.id for event in live + aborted}) == len(live + aborted)

        ids = {event.id for event in live}
        stored = [e for e in mk.read_history(self.provider, ref, **real.program) if e.id in ids]
        assert (spoken(stored), spent(stored)) == (spoken(live), spent(live))
        assert [c.ref for c in mk.list_conversations(self.provider, **real.program)] == [ref]
        assert mk.list_conversations(self.provider, **real.program | {"cwd": root}) == []
