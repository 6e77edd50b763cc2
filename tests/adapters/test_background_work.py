import pytest

from tests.adapters.claude_code.test_real_turns import delegate
from tests.adapters.codex.steps import spawn
from tests.adapters.real import Real


@pytest.mark.parametrize(("provider", "start"), [("claude-code", delegate), ("codex", spawn)])
def test_an_agent_is_not_idle_while_its_subagent_works(provider, start, tmp_path, scripted_model):
    real = Real(provider, tmp_path, scripted_model)
    with real.connect(approvals="allow") as agent:
        agent.send(f"{start('[[slow 20]] [[run touch done]]')} [[say Parent.]]").wait()
        agent.wait_until_idle()
    assert (real.cwd / "done").exists()
