from tests.adapters.acp.gate_checks import call
from tests.adapters.acp.meaning_checks import MeaningChecks


class TestGemini(MeaningChecks):
    provider = "gemini"
    model = "gemini-3.5-flash-lite"

    def leave_plan_mode(self, real, agent):
        agent.send(
            f"[[write plan.md Mend it.]] {call('exit_plan_mode', plan_filename='plan.md')}"
        ).wait()
        assert self.asked[-1].kind == "switch_mode"
        assert not (real.cwd / "plan.md").exists()
