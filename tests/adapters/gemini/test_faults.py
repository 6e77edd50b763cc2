from tests.adapters.acp.fakes import texts
from tests.adapters.acp.fault_checks import FaultChecks
from tests.adapters.acp.gate_checks import call, plant


class TestGemini(FaultChecks):
    provider = "gemini"

    def prepare(self, real):
        key = real.env.pop("GEMINI_API_KEY")
        (real.home / ".env").write_text(f"GEMINI_API_KEY={key}-saved\nBANK_PIN=unshared\n")
        policy = '[[rule]]\ntoolName = "generalist"\ndecision = "allow"\npriority = 1\n'
        plant(real.home / ".gemini", {"policies/mine.toml": policy})

    def own_turns(self, real, agent):
        assert real.model.requests[-1]["headers"]["x-goog-api-key"] == "dummy-saved"
        command = "env > seen; cat ~/.env >> seen; sleep 1; touch built"
        agent.send(call("run_shell_command", command=command, is_background=True)).wait()
        agent.wait_until_idle()
        assert (real.cwd / "built").exists()
        assert "unshared" not in (real.cwd / "seen").read_text()

        tokens, requests = agent.usage().total, len(real.model.inputs)
        task = call("complete_task", result="done")
        agent.send(call("invoke_agent", agent_name="generalist", prompt=task)).wait()
        requests = len(real.model.inputs) - requests
        assert requests > 2  # The main conversation makes two.
        assert agent.usage().total - tokens == 110 * requests

        planning = list(agent.send(f"{call('enter_plan_mode', reason='x')} [[say Planned.]]"))
        assert texts(planning) == ["Planned."]
        assert [event.mode for event in planning if event.mode] == ["plan"]

    def a_broken_stream_gives_one_answer_or_fails(self, agent):
        assert agent.send("[[break alpha beta gamma delta]]").wait().outcome == "error"
        return []

    def a_failed_request_is_named_at_once(self, agent):
        failure = agent.send("[[fail rate-limited 5]]").wait().failure
        assert (failure.code, failure.retry_at is None) == ("rate-limited", False)
