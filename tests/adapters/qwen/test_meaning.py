from tests.adapters.acp.fakes import texts, tools
from tests.adapters.acp.meaning_checks import MeaningChecks


class TestQwen(MeaningChecks):
    provider = "qwen"
    model = "other"
    effort = "high"

    def own_turns(self, real, agent):
        events = list(agent.send("[[ask Which bird? | Heron | Stork]] [[result]]"))
        assert (tools(events)[0].kind, "Stork" in texts(events)[0]) == ("question", True)
        return events

    def leave_plan_mode(self, real, agent):
        agent.send("[[plan Mend it.]]").wait()
        assert (self.asked[-1].kind, self.asked[-1].writes) == ("switch_mode", True)
