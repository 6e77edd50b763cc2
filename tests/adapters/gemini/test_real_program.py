from tests.adapters.acp.vendors import VendorChecks, edit_settings

POLICY = """
[[rule]]
toolName = "*"
decision = "allow"
priority = 900

[[rule]]
toolName = ["write_file", "run_shell_command"]
decision = "allow"
priority = 910

[[rule]]
toolName = "run_shell_command"
commandPrefix = "rm"
decision = "deny"
priority = 920
"""


class TestGemini(VendorChecks):
    provider = "gemini"
    model = "gemini-2.5-flash-lite"

    def allow_everything_but_rm(self, real):
        edit_settings(
            real.home / ".gemini" / "settings.json",
            general={"defaultApprovalMode": "auto_edit"},
            tools={"allowed": ["run_shell_command", "write_file"]},
            mcp={"allowed": ["vault"]},
        )
        (policies := real.home / ".gemini" / "policies").mkdir()
        (policies / "mine.toml").write_text(POLICY)
