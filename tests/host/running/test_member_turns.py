"""What the session gets of a member's turn, from providers that behave in unusual ways."""

import json
import os
import signal

import pytest

import meshkit as mk
from meshkit.wire import MAX_TEXT
from meshkit_host._running.sender import Sender
from tests.adapters.real import Real
from tests.core.toy import script
from tests.host.hosting import in_thread
from tests.host.puppet import Puppet, PuppetDriver, say
from tests.host.teams import Team
from tests.support import require_sandbox, wait_until

END = {"end": "completed"}


class QuotedDriver(PuppetDriver):
    """Its script is the last quoted line of the host's prompt."""

    def send(self, text):
        (self.launch.cwd / "prompt").write_text(text)
        yield from super().send(text.splitlines()[-1].removeprefix("> "))


class Quoted(Puppet):
    @mk.hookimpl
    def meshkit_driver(self, launch):
        return QuotedDriver(launch)


@pytest.fixture
def team(home):
    with in_thread(home, adapters=[mk.Adapter("quoted", Quoted())]) as api:
        team = Team(api, cwd=str(api.workspace))
        team.ada = team.add("ada", "quoted", customPrompt="Mind the walrus.")
        yield team


def answers(team):
    return [message["text"] for message in team.messages() if message["role"] == "assistant"]


def in_one_write(*frames):
    lines = "".join(f"{json.dumps(frame)}\n" for frame in frames)
    return f"os.write(1, {lines.encode()!r})"


def test_a_provider_that_takes_no_instructions_gets_them_with_its_first_turn(team):
    for first in (True, False):
        assert team.say(script(END)) == []
        assert ("Mind the walrus." in (team.api.workspace / "prompt").read_text()) is first


def test_a_provider_that_takes_no_instructions_gets_the_current_ones_again_after_resume(team):
    team.say(script(END))
    team.runtime(team.ada).post("/stop")
    team.change(team.ada, customPrompt="Mind the otter.")
    team.say(script(END))
    prompt = (team.api.workspace / "prompt").read_text()
    assert prompt.index("They replace any that you were given") < prompt.index("Mind the otter.")
    assert "walrus" not in prompt


def test_a_turn_that_follows_on_by_itself_is_posted_too(team):
    team.post(script(in_one_write(say("started"), END, {"own_turn": 1}, say("finished"), END)))
    wait_until(lambda: answers(team) == ["started", "finished"])


def test_what_answers_input_sent_straight_to_the_runtime_is_not_posted(team):
    team.say(script(say("public"), END))
    runtime = team.runtime(team.ada)
    with team.api.events(f"{team.path}/mesh-state/stream") as state:
        runtime.send(say("aside"), END, {"own_turn": 1}, say("and more"), END)
        state.through("mesh.turn_ended"), state.through("mesh.turn_ended")
    assert answers(team) == ["public"]


def test_a_runtime_that_ends_before_its_turn_is_launched_only_once(team, monkeypatch):
    launches = []

    def die(sender, process):
        launches.append(process)
        os.kill(process.pid, signal.SIGKILL)

    monkeypatch.setattr(Sender, "attach", die)
    [notice] = team.say(script(END))
    assert (len(launches), "ended before it took the message" in notice) == (1, True)


def test_a_fault_of_the_hosts_own_in_a_launch_is_shown_too(team, monkeypatch):
    monkeypatch.setattr("meshkit_host._running.supervisor.prepare", lambda *_: 1 / 0)
    [notice] = team.say("hello")
    assert notice.endswith("could not start: the host failed; look in its log")


def test_a_refused_prompt_is_shown(team):
    assert team.say('["refuse"]') == ["The turn of ada failed: the prompt was refused"]


def test_an_answer_past_the_limit_is_cut_and_says_so(team):
    [answer] = team.say(script(f"emit(say='x' * {MAX_TEXT + 1}, id='m')", END))
    assert len(answer) == MAX_TEXT
    assert answer.endswith("conversation.]")


@pytest.mark.parametrize("provider", ["claude-code", "codex", "pi"])
def test_a_real_member_resumes_from_its_own_scope(api, provider, scripted_model, tmp_path):
    require_sandbox()
    real, team = Real(provider, tmp_path, scripted_model), Team(api)
    ada = team.add("ada")
    program, *arguments = real.offline.command or [None]
    profile = {"command": program, "args": [*arguments, *real.offline.args], "env": real.env}
    api.add_agent("ada", provider, {"sandbox": "require"}, **profile)
    assert team.say("The word is walrus. [[say noted]]") == ["noted"]
    (runtime := team.runtime(ada)).post("/stop")
    conversation = runtime.view()["providerSessionRef"]
    assert list((team.folder / "runtime" / team.id / ada).rglob(f"*{conversation}*"))
    assert "walrus" in team.prompts(ada)[0]
    assert team.say("[[recall walrus]]") == ["remembered"]


def test_a_members_reasoning_effort_replaces_its_agents(api, scripted_model, tmp_path):
    real, team = Real("codex", tmp_path, scripted_model), Team(api)
    ada = team.add("ada")
    settings = {"reasoningEffort": "high"}
    api.add_agent("ada", "codex", settings, args=[*real.offline.args], env=real.env)
    team.say("[[say one]]")
    team.change(ada, launchOverrides={"reasoningEffort": "low"})
    team.runtime(ada).post("/restart")
    team.say("[[say two]]")
    efforts = [request["body"]["reasoning"]["effort"] for request in scripted_model.requests]
    assert efforts == ["high", "low"]


def test_an_effort_that_the_provider_lacks_is_refused_by_name(api):
    team = Team(api)
    team.add("ada", "puppet", reasoningEffort="high")
    [notice] = team.say("hello")
    assert "puppet doesn't support reasoning_effort" in notice
