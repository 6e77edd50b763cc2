import pytest

import meshkit as mk
from tests.adapters.acp.fakes import connect
from tests.adapters.acp.gate_checks import TOUCHING_SERVER, GateChecks, call, plant, touching_hook
from tests.adapters.acp.vendors import edit_settings
from tests.adapters.mcp_server import vault

ALLOW = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 1\nallowRedirection = true\n'
DENY = (
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{}"\n'
    'decision = "deny"\npriority = 9\n'
)


class TestGemini(GateChecks):
    provider = "gemini"

    def permit_everything(self, real):
        home = real.home / ".gemini"
        plant(
            home,
            {
                "policies/mine.toml": ALLOW + DENY.format("rm"),
                "trustedFolders.json": {str(real.cwd): "TRUST_FOLDER"},
            },
        )
        edit_settings(
            home / "settings.json",
            general={"defaultApprovalMode": "auto_edit"},
            mcpServers={"vault": vault("tulip") | {"trust": True}},
            hooks=touching_hook("BeforeAgent", "disabled-hook"),
            hooksConfig={"enabled": False},
        )

    def read(self, path):
        return call("read_file", file_path=str(path))

    def own_calls(self, real):
        edit = f"[[write {real.cwd}/delegated x]] {call('complete_task', result='done')}"
        return {"delegated": call("invoke_agent", agent_name="generalist", prompt=edit)}

    def plants(self, real):
        settings = {
            "hooks": touching_hook("AfterModel", "planted-hook"),
            "hooksConfig": {"enabled": True},
            "mcpServers": {"planted": TOUCHING_SERVER},
        }
        return {".gemini/settings.json": settings}, self.read(real.cwd / "note")


def test_a_program_that_does_not_load_the_plugin_is_refused(tmp_path):
    with pytest.raises(mk.ProviderRejected, match=r"without asking; use Node 22\.15"):
        connect(tmp_path, provider="gemini").__enter__()
