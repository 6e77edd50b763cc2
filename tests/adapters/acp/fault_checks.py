"""What each real ACP vendor must make of things that go wrong, live and in history."""

import pytest

import meshkit as mk
from meshkit.testing._model import gemini, openai_chat
from tests.adapters.acp.fakes import texts
from tests.adapters.acp.vendors import spoken
from tests.adapters.real import Real, of_kind


def warnings(events):
    return [event.text for event in events if event.diagnostic]


@pytest.mark.timeout(400)
class FaultChecks:
    """Set `provider`, and override the steps that only it has."""

    @pytest.fixture
    def real(self, tmp_path, scripted_model):
        return Real(self.provider, tmp_path, scripted_model)

    def prepare(self, real):
        """Change the user's files before the start."""

    def own_turns(self, real, agent):
        """Check what only this provider does in a conversation."""

    def afterwards(self, real, ref):
        """Check what only this provider does with a stored conversation."""

    def test_nothing_is_lost_or_misread(self, real, monkeypatch):
        """One test, because these programs take seconds to start."""
        self.prepare(real)
        servers = {"broken": {"command": "false"}}
        with real.connect(mcp_servers=servers, approvals="allow", timeout=120) as agent:
            live = list(agent.send("/etc/hosts looks wrong [[say It is fine.]]"))
            assert texts(live) == ["It is fine."]
            assert [text for text in warnings(agent.timeline().events) if "'broken'" in text]

            live += self.a_broken_stream_gives_one_answer_or_fails(agent)
            ids = {event.id for event in live}
            self.own_turns(real, agent)
            self.a_failed_request_is_named_at_once(agent)
            self.it_compacts(agent, monkeypatch)

        stored = mk.read_history(self.provider, ref := agent.conversation, **real.program)
        assert spoken(event for event in stored if event.id in ids) == spoken(live)
        assert (of_kind(stored, "unknown"), len(of_kind(stored, "context-compaction"))) == ([], 1)

        moved = real.cwd.rename(real.folder / "renamed")
        with pytest.raises(mk.ConversationNotFound, match=f"in {real.cwd}, and can't resume"):
            real.connect(resume=ref, cwd=moved).__enter__()
        moved.rename(real.cwd)
        self.afterwards(real, ref)

    def a_broken_stream_gives_one_answer_or_fails(self, agent):
        """Return the events that history must have."""
        events = list(agent.send("[[break alpha beta gamma delta]]"))
        assert texts(events) == ["alpha beta gamma delta"]
        return events

    def a_failed_request_is_named_at_once(self, agent):
        turn = agent.send("[[fail rate-limited 600]]")
        failure = next(event.diagnostic for event in turn if event.diagnostic)
        assert (failure.code, failure.retry_at is None) == ("rate-limited", False)
        agent.interrupt()
        assert turn.wait().outcome == "aborted"

    def it_compacts(self, agent, monkeypatch):
        # Gemini CLI and Qwen Code keep only a summary that saves tokens.
        monkeypatch.setitem(gemini.USAGE, "promptTokenCount", 50_000)
        monkeypatch.setitem(openai_chat.USAGE, "prompt_tokens", 50_000)
        agent.send("filler " * 2000).wait()
        assert len(of_kind(agent.compact(), "context-compaction")) == 1
