"""The neutral fields and controls on each real ACP vendor, live and in history."""

import base64

import pytest

import meshkit as mk
from tests.adapters.acp.fakes import texts, tools
from tests.adapters.acp.vendors import PIXEL
from tests.adapters.real import Real

CODE = "if a:\n    one\n    two\n    three\n"


def meaning(events):
    """What must be equal live and in history, by event."""
    return {
        e.id: (e.text, e.checklist, e.model, e.diagnostic and e.diagnostic.code)
        + ((t.kind, t.command, t.paths, t.changes, t.images, t.exit_code) if (t := e.tool) else ())
        for e in events
        if e.tool or e.checklist or e.kind == "turn-end"
    }


def settings_of(real):
    files = [*real.home.rglob("settings.json"), *real.home.rglob("opencode.json")]
    return {file: file.read_bytes() for file in files}


@pytest.mark.timeout(400)
class MeaningChecks:
    """Set `provider`, another `model` than the default, and an `effort` if it has any."""

    effort = None

    @pytest.fixture
    def real(self, tmp_path, scripted_model):
        return Real(self.provider, tmp_path, scripted_model)

    def test_calls_failures_and_controls_mean_what_they_do_on_any_provider(self, real):
        """One test, because these programs take seconds to start."""
        self.asked = []
        deciders = {"approvals": lambda ask: self.asked.append(ask) or True}
        with real.connect(**deciders, questions=lambda q: q.options[1].label, timeout=120) as agent:
            settings = settings_of(real)
            live = self.calls(real, agent) + self.own_turns(real, agent)
            failed = agent.send("[[fail model-not-found]]").wait()
            assert failed.failure.code == "model-not-found"
            assert meaning(live).items() <= meaning(agent.history()).items()
            self.plan_mode(real, agent)
            self.controls(real, agent)
            assert settings_of(real) == settings

    def calls(self, real, agent):
        (file := real.cwd / "a.py").write_text(CODE)
        (picture := real.cwd / "p.png").write_bytes(base64.b64decode(PIXEL))
        (real.cwd / "link").symlink_to(real.cwd)
        path, command = str(file), "echo a; echo b; touch c; exit 3"
        turn = agent.send(
            f"[[read {real.cwd}/link/a.py]] [[edit {file} two 2]] [[write {file} new]] "
            f"[[run {command}]] [[todo x Look | ~ Mend | Test]] [[read {picture}]]"
        )
        live = list(turn)
        edited = mk.FileChange.between(path, CODE, CODE.replace("two", "2"))
        written = mk.FileChange.between(path, CODE.replace("two", "2"), "new")
        writers = [
            ("edit", None, (path,), (edited,)),
            ("edit", None, (path,), (written,)),
            ("execute", command, (), ()),
        ]
        assert [(a.kind, a.command, a.paths, a.changes) for a in self.asked] == writers
        assert [(t.kind, t.command, t.paths, t.changes) for t in tools(live, "tool-call")] == [
            ("read", None, (path,), ()),
            *writers,
            ("think", None, (), ()),
            ("read", None, (str(picture),), ()),
        ]
        results, outputs = tools(live), texts(live, "tool-result")
        assert (outputs[0].strip(), outputs[3].strip()) == (CODE.strip(), "a\nb")
        assert (results[3].exit_code, len(results[5].images)) == (3, 1)
        assert [item.status for item in turn.checklist] == ["completed", "in_progress", "pending"]
        assert (agent.usage().total, live[-1].model) == (770, real.model.inputs[-1].model)
        assert 100 <= agent.context().used < agent.context().size
        return live

    def own_turns(self, real, agent):
        """Check what only this provider has, and return the events that history must have."""
        return []

    def plan_mode(self, real, agent):
        agent.configure(mode="plan")
        for prompt in (f"[[write {real.cwd}/early x]]", "[[run touch early]]"):
            agent.send(prompt).wait()
        assert not (real.cwd / "early").exists()
        self.leave_plan_mode(real, agent)
        self.asked.clear()
        agent.send("[[run touch late]]").wait()
        assert ((real.cwd / "late").exists(), len(self.asked)) == (True, 1)

    def leave_plan_mode(self, real, agent):
        agent.configure(mode="default")

    def controls(self, real, agent):
        assert self.model in [model.id for model in agent.models()]
        assert "init" in [command.name for command in agent.commands()]
        agent.configure(model=self.model, reasoning_effort=self.effort)
        end = list(agent.send("hello"))[-1]
        sent = real.model.inputs[-1]
        assert (end.model, sent.effort if self.effort else None) == (sent.model, self.effort)
        assert sent.model == self.model.rpartition("/")[2]
