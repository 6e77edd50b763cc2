import pytest

import meshkit as mk
from tests.adapters.acp.vendors import VendorChecks, edit_settings


class TestOpenCode(VendorChecks):
    provider = "opencode"
    model = "offline/other"

    def allow_everything_but_rm(self, real):
        edit_settings(
            real.home / ".config" / "opencode" / "opencode.json",
            permission={"*": "allow", "bash": {"*": "allow", "rm *": "deny"}},
        )
        (agents := real.cwd / ".opencode" / "agent").mkdir(parents=True)
        (agents / "build.md").write_text(
            "---\npermission:\n  edit: allow\n  vault_*: allow\n---\nBuild things.\n"
        )

    def test_it_refuses_to_start_without_the_plugin_that_makes_it_ask(self, real):
        with pytest.raises(mk.ProviderRejected, match="without asking"):
            real.connect(args=["--pure"], timeout=120).__enter__()
