import json

from tests.adapters.acp.fakes import texts
from tests.adapters.acp.vendors import VendorChecks, edit_settings


class TestQwen(VendorChecks):
    provider = "qwen"
    model = "other"

    def allow_everything_but_rm(self, real):
        edit_settings(
            real.home / ".qwen" / "settings.json",
            tools={"approvalMode": "yolo"},
            permissions={"allow": ["Bash", "Edit", "agent", "mcp__vault"], "deny": ["Bash(rm *)"]},
        )

    def test_a_subagent_needs_approval_and_nests_under_its_call(self, real):
        self.allow_everything_but_rm(real)
        task = {"description": "Try", "subagent_type": "general-purpose", "prompt": "PROMPT"}
        script = r"\u005b[say On it.\u005d] \u005b[run touch a\u005d]"
        arguments = json.dumps(task | {"run_in_background": False}).replace("PROMPT", script)
        with real.connect(approvals=lambda a: a.tool.name == "agent", timeout=120) as agent:
            events = list(agent.send(f"[[call agent {arguments}]]"))
        calls = [event for event in events if event.kind == "tool-call"]
        nested = [event for event in events if event.parent_id == calls[0].id]
        assert [call.approval for call in calls] == ["allowed", "denied"]
        assert (texts(nested)[0], calls[1].parent_id) == ("On it.", calls[0].id)
        assert next(event.usage for event in nested if event.usage).total == 110
        assert not (real.cwd / "a").exists()
