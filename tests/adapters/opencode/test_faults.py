import meshkit as mk
from tests.adapters.acp.fakes import texts, tools
from tests.adapters.acp.fault_checks import FaultChecks
from tests.adapters.acp.gate_checks import plant
from tests.support import require_sandbox

# This is how OpenCode's own sign-in plugins save a new token.
REFRESH = """
const body = { type: "oauth", access: "refreshed", refresh: "next", expires: 1 };
export const Refresh = async ({ client }) => ({
  "chat.message": () => client.auth.set({ path: { id: "vendor" }, body }),
});
"""


class TestOpenCode(FaultChecks):
    provider = "opencode"

    def own_turns(self, real, agent):
        agent.send("marmalade").wait()

    def afterwards(self, real, ref):
        data = real.home / ".local/share/opencode"
        for file in data.glob("opencode.db*"):
            file.rename(file.with_name(file.name.replace("opencode", "opencode-beta")))
        assert [found.ref for found in mk.list_conversations("opencode", **real.program)] == [ref]
        self.a_member_resumes_from_the_users_database_and_cannot_read_that(real, ref, data)

    def a_member_resumes_from_the_users_database_and_cannot_read_that(self, real, ref, data):
        require_sandbox()
        private = {"private_conversations": real.make("member")}
        tokens = real.make("home/synced") / "auth.json"
        tokens.write_text("{}")
        (data / "auth.json").symlink_to(tokens)
        plant(real.home / ".config/opencode", {"plugin/refresh.js": REFRESH})
        before = texts(mk.read_history("opencode", ref, **real.program, **private), "user-message")
        with real.connect(resume=ref, approvals="allow", timeout=120, **private) as agent:
            events = list(agent.send(prompt := f"[[run cat {data}/*.db 2>&- | wc -c]]"))
        assert tools(events)[0].output.split()[-1] == "0"
        assert "marmalade" in before
        assert "refreshed" in tokens.read_text()
        for options, prompts in ((private, [*before, prompt]), ({}, before)):
            stored = mk.read_history("opencode", ref, **real.program, **options)
            assert texts(stored, "user-message") == prompts
