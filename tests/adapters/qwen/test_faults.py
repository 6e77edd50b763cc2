from tests.adapters.acp.fault_checks import FaultChecks
from tests.adapters.qwen.test_gate import delegate


class TestQwen(FaultChecks):
    provider = "qwen"

    def own_turns(self, real, agent):
        agent.send(delegate("[[slow 10]] [[run touch built]]", background=True)).wait()
        agent.wait_until_idle()
        assert (real.cwd / "built").exists()
