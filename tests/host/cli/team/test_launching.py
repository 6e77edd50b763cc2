"""`launch`, `attach` and `stop`, through pipes and on a terminal."""

import functools
import json
import re

import pytest

from tests.host.cli.commands import HOSTILE, finish, on_terminal, plain
from tests.host.cli.team.driving import in_background, read_until
from tests.host.hosting import in_thread
from tests.host.rules.governance.launching import command, open_desk
from tests.support import wait_until

pytestmark = pytest.mark.slow

ADA = ("ada", "shop/work")
QUESTION = r"Allow\? .*no: "
EDITING = re.escape("\x1b[?2004h")  # The line editor has taken the keyboard.


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with open_desk(tmp_path, monkeypatch) as desk:
        yield desk


@pytest.fixture
def ada(desk):
    return desk.add("ada", agent={"approvals": "ask"})


@pytest.fixture
def run(capfd):
    return functools.partial(command, capfd)


def await_prompt(child, label="ada in shop/work>"):
    child.expect(f"(?s){EDITING}((?!{EDITING}).)*?{re.escape(label)}")
    return plain(child.before)


def enter(child, line):
    child.send(f"{line}\r")


def test_a_service_launches_hears_already_active_and_stops(desk, ada, run):
    first = run("launch ada shop/work")
    (runtime,) = desk.live()
    assert first == f"Starting initial conversation: ada in shop/work ({runtime})\n"
    assert re.fullmatch(f"already-active: .* {runtime}\n", run("launch ada shop/work"))
    again = json.loads(run("launch ada shop/work --json"))
    assert (again["outcome"], again["meshSessionId"]) == ("already-active", runtime)

    for line in ("launch ada shop/work --fresh", "stop ada shop/work"):
        desk.client.launches.take_control(desk.launch_of(ada).runtime, "console")
        assert re.search(r"'console' controls.*--take-over", run(line, code=1))
        (runtime,) = desk.live()
        run(f"{line} --take-over")
        assert runtime not in desk.live()
    assert json.loads(run("stop ada shop/work --json")) == {"meshSessionIds": []}
    assert "meshkit launch ada shop/work" in run("attach ada shop/work", code=1)


def test_fresh_takes_the_tasks_to_select_or_abandon(desk, ada, run):
    kettle, fence, gate = (
        desk.client.plan.add(desk.id, text, assignee=ada).id for text in ("kettle", "fence", "gate")
    )
    assert "fresh conversation" in run(f"launch ada shop/work --fresh --select {kettle} {fence}")
    run(f"launch ada shop/work --fresh --abandon {gate}")
    for wrong in ("--abandon", "--fresh --select", gate, "--fresh --additional", "--settle 1"):
        run(f"launch ada shop/work {wrong}", code=2)
    decisions = [r["details"] for r in desk.records() if r["operation"] == "runtime.replace"]
    assert decisions == [
        {"work": "select", "tasks": [kettle, fence]},
        {"work": "abandon", "tasks": [gate]},
    ]


def test_an_additional_runtime_is_launched_and_stopped_by_itself(desk, ada, run):
    current = desk.resume(ada).mesh_session_id
    run("member edit shop/work ada --concurrency 2")
    extra = json.loads(run("launch ada shop/work --additional --json"))["meshSessionId"]
    assert desk.live() == [current, extra]
    assert re.search(f"{extra} +ada +additional", run("status shop/work"))
    run(f"stop ada shop/work --runtime {extra}")
    assert desk.live() == [current]


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_with_no_terminal_attach_observes_until_the_runtime_stops(desk, ada, options):
    desk.tell(ada, "[[say Earlier]]")
    with in_background("attach", *ADA, *options) as observer:
        read_until(observer.stdout, "Earlier")
        assert desk.launch_of(ada).controller is None
        desk.tell(ada, f"[[say Later {HOSTILE}.]]")
        desk.stop(ada)
        rest = observer.stdout.read()
        assert observer.wait() == 0
    assert "Later" in rest
    assert "\x1b" not in rest
    if options:
        assert json.loads(rest.splitlines()[-1])["kind"] == "turn-end"


def test_a_person_launches_talks_approves_interrupts_and_detaches(desk, ada):
    with on_terminal("launch", *ADA) as child:
        assert "Starting initial conversation" in await_prompt(child)
        enter(child, "[[run touch made]] [[run touch denied]] [[say Finished]]")
        for answer in "yn":
            child.expect(QUESTION)
            child.sendline(answer)
        assert "\nFinished\n" in await_prompt(child)

        enter(child, "[[slow 6000]]")
        child.expect_exact("0 1 2 ")
        child.sendintr()
        assert "The turn was interrupted." in await_prompt(child)
        assert desk.launch_of(ada).controller
        child.sendeof()
        assert "Detached" in finish(child)
    assert [(desk.cwd / name).exists() for name in ("made", "denied")] == [True, False]
    assert (len(desk.live()), desk.launch_of(ada).controller) == (1, None)


def test_a_running_member_is_offered_and_never_attached_unasked(desk, ada):
    desk.tell(ada, "[[say Earlier]]")
    desk.stop(ada)
    runtime = desk.resume(ada).mesh_session_id
    with on_terminal("launch", *ADA) as child:
        child.expect(rf"(?s)already-active.*{runtime}.*Attach to it\?")
        child.sendline("")
        assert "Attached" not in finish(child)
    assert not [r for r in desk.records() if r["operation"].startswith("control.")]

    with on_terminal("launch", *ADA) as child:
        child.expect(r"Attach to it\?")
        child.sendline("y")
        assert "\nEarlier\n" in await_prompt(child)
        enter(child, "/stop")
        assert "has stopped" in finish(child)
    assert desk.live() == []


def test_others_turns_and_one_notice_show_without_losing_what_is_being_typed(desk, ada):
    with on_terminal("launch", *ADA) as child:
        await_prompt(child)
        child.send("[[say Half")
        child.expect("Half")
        desk.tell(ada, "[[say From elsewhere]]")
        child.expect("(?<!say )From elsewhere")  # The answer, not the prompt.
        desk.set_soul("ada", "Answer in Breton.")
        child.expect("Fresh is recommended")
        await_prompt(child)
        enter(child, " and half]] [[slow 20]]")
        screen = await_prompt(child)
        assert "Half and half\n0 1 2" in screen
        assert "Fresh is recommended" not in screen

        enter(child, "/status")
        assert "has changed since its launch (soul)" in await_prompt(child)
        enter(child, "/fresh")
        child.expect("Starting a fresh conversation")
        await_prompt(child)
        enter(child, "[[recall Breton]] [[recall elsewhere]]")
        assert re.search(r"remembered\s*unknown", await_prompt(child))
        enter(child, "/detach")
        finish(child)


def test_a_second_terminal_observes_until_control_is_transferred(desk, ada):
    observing = "ada in shop/work (observing)>"
    with on_terminal("launch", *ADA) as first:
        await_prompt(first)
        with on_terminal("attach", *ADA) as second:
            assert f"process {first.pid} has control" in await_prompt(second, observing)
            enter(second, "[[say Intruded]]")
            assert "You only observe" in await_prompt(second, observing)
            enter(second, "/take")
            await_prompt(second)
            first.expect(f"process {second.pid} has taken control")
            await_prompt(first, observing)

            enter(second, "[[run touch made]] [[say Finished]]")
            second.expect(QUESTION)
            second.sendline("y")
            first.expect("(?<!say )Finished")
            assert "Allow?" not in first.before
            second.terminate()
        wait_until(lambda: desk.launch_of(ada).controller is None, timeout=15)
    assert len(desk.client.runtimes.inputs(desk.launch_of(ada).runtime).inputs) == 1


def test_attach_with_pi_as_the_engine(desk, scripted_model):
    desk.enrol("ada", "pi", scripted_model, approvals="ask")
    with on_terminal("launch", *ADA) as child:
        assert "Attached to ada in shop/work (pi, " in await_prompt(child)
        enter(child, "[[run echo $((6 * 7)) | tee made]] [[say Finished]]")
        child.expect(QUESTION)
        child.sendline("y")
        assert "└ 42\nFinished\n" in await_prompt(child)
        child.sendeof()
        finish(child)
    assert (desk.cwd / "made").read_text() == "42\n"
    assert [call["outcome"] for call in desk.calls()] == ["completed"]


@pytest.mark.usefixtures("session")
def test_attach_ends_with_the_cause_when_its_host_has_restarted(host):
    with on_terminal("launch", "ada", "shop/fix") as child:
        await_prompt(child, "ada in shop/fix>")
        host.process.kill()
        host.process.wait()
        with in_thread(host.home):
            assert "has ended: the host died" in finish(child, 1)


def test_a_person_changes_settings_remembers_a_yes_and_answers_questions(desk, ada):
    with on_terminal("launch", *ADA) as child:
        for line, told in [
            ("/model", "demo-priced"),
            ("/model other", "The next turn uses other"),
            ("/mode default", "default mode"),
            ("/compact", "Done"),
        ]:
            await_prompt(child)
            enter(child, line)
            child.expect(told)
        await_prompt(child)
        enter(child, "[[write a.txt pear]] [[write a.txt plum]] [[secret Password?]]")
        child.expect(QUESTION)
        assert "+pear" in plain(child.before)
        child.sendline("s")
        child.expect("or Enter to decline: ")
        child.sendline("hunter22")
        assert "hunter22" not in await_prompt(child)
        enter(child, "/detach")
        finish(child)
    assert desk.launch_of(ada).runtime.configured.model == "other"


def test_commands_answer_a_providers_question_and_remember_a_yes(desk, ada, run):
    text = "@ada [[ask Colour? | red | blue]] [[run true]] [[run true]] [[fail 429 60]]"
    message = desk.client.sessions.post(desk.id, text)
    [pending] = wait_until(lambda: desk.client.questions.pending(desk.id))
    assert re.search(r"Colour\?\s+- red\s+- blue", run("questions shop/work"))
    assert "one of: red, blue" in run(f"answer shop/work {pending.id} green", code=2)
    run(f"answer shop/work {pending.id} red")
    [asked] = wait_until(lambda: desk.client.runtimes.approvals(desk.launch_of(ada).runtime))
    run(f"approve {asked.id} --remember")
    desk.client.deliveries.fan_out(desk.id, message, wait=True)
    assert "ada: rate-limited until" in run("status shop/work")
