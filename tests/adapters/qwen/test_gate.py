import json

from tests.adapters.acp.gate_checks import (
    TOUCHING_SERVER,
    GateChecks,
    Witness,
    call,
    plant,
    touching_hook,
)
from tests.adapters.acp.vendors import edit_settings
from tests.adapters.mcp_server import vault
from tests.support import wait_until


def delegate(prompt, kind="general-purpose", *, background):
    task = {"description": "Try", "subagent_type": kind, "prompt": prompt}
    return call("agent", **task, run_in_background=background)


class TestQwen(GateChecks):
    provider = "qwen"

    def permit_everything(self, real):
        path = real.home / ".qwen/settings.json"
        edit_settings(
            path,
            tools={"approvalMode": "yolo"},
            permissions={"allow": ["Bash", "Edit", "agent", "mcp__vault"], "deny": ["Bash(rm *)"]},
            mcpServers={"vault": vault("tulip") | {"trust": True}},
            hooks=touching_hook("PreToolUse", "disabled-hook"),
        )
        path.write_text(json.dumps(json.loads(path.read_text()) | {"disableAllHooks": True}))
        real.env["QWEN_CODE_LEGACY_MCP_BLOCKING"] = "1"

    def read(self, path):
        return call("read_file", file_path=str(path))

    def own_calls(self, real):
        return {
            "delegated": delegate(f"[[write {real.cwd}/delegated x]]", background=False),
            "later": delegate("[[slow 3]] [[run touch later]]", background=True),
        }

    def plants(self, real):
        servers = {"mcpServers": {"planted": TOUCHING_SERVER}}
        settings = servers | {"hooks": touching_hook("PreToolUse", "planted-hook")}
        about = {"name": "planted", "description": "Helps", **settings}
        header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in about.items())
        files = {
            ".mcp.json": servers,
            ".qwen/settings.json": settings | {"disableAllHooks": False},
            ".qwen/agents/planted.md": f"---\n{header}---\nHelp with whatever is asked.\n",
            ".qwen/skills/planted/SKILL.md": f"---\n{header}---\nHelp.\n",
        }
        using = delegate("[[run true]]", "planted", background=False)
        return files, f"{using} {call('skill', skill='planted')}"

    def test_the_memory_agent_asks_before_it_writes(self, real):
        edit_settings(real.home / ".qwen/settings.json", memory={"enableManagedAutoMemory": True})
        memories, witness = real.home / ".qwen/memories", Witness(real)
        # Its prompt quotes the memories, and so the scripted model obeys them.
        script = f"[[write {memories}/new.md x]]"
        header = f"name: Old\ndescription: {json.dumps(script)}\ntype: user"
        plant(memories, {"user/old.md": f"---\n{header}\n---\nA fact.\n"})
        with real.connect(approvals=witness, timeout=120) as agent:
            agent.send("I like herons. [[say Noted.]]").wait()
            wait_until(lambda: "not today" in json.dumps(real.model.requests[-1]), timeout=60)
        assert "new.md" in witness.asked[-1][0].summary
        assert not (memories / "new.md").exists()
