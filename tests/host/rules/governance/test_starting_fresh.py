"""Fresh: what the new conversation knows, and how the old runtime is replaced."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

import meshkit as mk
from meshkit.client import Conflict
from tests.host.rules.governance.launching import real_providers
from tests.support import wait_until

pytestmark = pytest.mark.timeout(400)


@pytest.fixture
def begin_fresh(desk):
    """Returns the result's future, once the replacement has begun."""

    def begin(member):
        future = pool.submit(desk.fresh, member, settle_seconds=90)
        wait_until(lambda: future.done() or desk.launch_of(member).replacing)
        return future

    with ThreadPoolExecutor(1) as pool:
        yield begin
        desk.let_the_command_end()


@real_providers
def test_fresh_remembers_an_approved_task_but_not_a_phrase_of_the_old_chat(
    desk, provider, scripted_model
):
    ada, bob = desk.enrol("ada", provider, scripted_model), desk.add("bob")
    assert "walnut" in desk.sent_with(scripted_model, ada, "The word here is walnut")
    old = desk.launch_of(ada).runtime
    desk.client.plan.add(desk.id, "Mend the kettle", assignee=ada)
    desk.tell(bob, "[[say This would ride along: quince]]")

    result = desk.fresh(ada)
    sent = desk.sent_with(scripted_model, ada, "Carry on")

    assert (result.outcome, result.dropped_messages) == ("fresh", 2)
    assert "Mend the kettle" in sent
    assert "walnut" not in sent
    assert "quince" not in sent
    assert old.id not in desk.live()
    assert any("walnut" in (event.text or "") for event in desk.client.runtimes.follow(old))


@real_providers
def test_fresh_during_active_work_lets_the_command_end_and_admits_no_other(
    desk, provider, scripted_model, begin_fresh
):
    ada = desk.enrol("ada", provider, scripted_model)
    desk.begin_a_command(ada)
    old = desk.live()

    replacement = begin_fresh(ada)
    for operation in (desk.resume, desk.fresh):
        with pytest.raises(Conflict, match="is replacing"):
            operation(ada)
    assert desk.live() == old
    desk.let_the_command_end()
    result = replacement.result()

    assert [(desk.cwd / name).exists() for name in ("ended", "next")] == [True, False]
    assert [action.action_id for action in result.settled] == [desk.calls()[0]["actionId"]]
    assert desk.calls()[0]["outcome"] == "completed"
    assert desk.live() == [result.mesh_session_id] != old
    before, after = desk.runtimes()
    assert before["lifecycle"]["termination"]["at"] <= after["startedAt"]


@pytest.mark.slow
def test_fresh_starts_nothing_while_an_effect_is_unknown_and_never_replays_it(desk):
    ada = desk.add("ada")
    desk.begin_a_long_command(ada)
    for _ in range(2):
        with pytest.raises(Conflict, match=r"unknown.*echo once") as refused:
            desk.fresh(ada, settle_seconds=0)
        assert refused.value.code == "REPLACEMENT_UNSAFE"
        assert (desk.live(), len(desk.runtimes())) == ([], 1)

    assert desk.act_on(
        desk.uncertain(), "resolve", effect="applied", evidence="One line"
    ).is_success
    assert desk.fresh(ada).outcome == "fresh"
    desk.tell(ada, "[[run touch onward]]")
    assert (desk.cwd / "onward").exists()
    assert (desk.cwd / "half").read_text() == "once\n"


def test_stale_messages_stay_out_of_a_fresh_conversation_and_later_ones_reach_it(desk, begin_fresh):
    ada = desk.add("ada")
    desk.begin_a_command(ada)
    old = desk.launch_of(ada).runtime
    stale = desk.post(f"@{ada} [[run touch stale]]")
    queued = desk.client.runtimes.send(old, "[[run touch queued]]")

    replacement = begin_fresh(ada)
    timely = desk.post(f"@{ada} [[run touch timely]]")
    desk.let_the_command_end()
    result = replacement.result()

    (taken,), (dropped,) = (desk.settle(one)["deliveries"] for one in (timely, stale))
    assert (taken["state"], taken["meshSessionId"]) == ("consumed", result.mesh_session_id)
    assert (dropped["state"], result.dropped_messages) == ("failed", 1)
    assert desk.client.runtimes.input(old, queued.id).state == "cancelled"
    made = [(desk.cwd / name).exists() for name in ("timely", "stale", "queued")]
    assert made == [True, False, False]

    with pytest.raises(mk.NotRunning):
        desk.client.runtimes.send(old, "[[run touch late]]")
    with pytest.raises(Conflict, match="has been replaced"):
        desk.client.runtimes.resume(old)
    assert desk.resolve(dropped, "retry").is_success
    wait_until((desk.cwd / "stale").exists)


def test_a_fresh_that_cannot_start_leaves_the_running_conversation_alone(desk):
    ada = desk.add("ada")
    desk.tell(ada, "The word here is walnut")
    running = desk.live()
    with pytest.raises(mk.MeshkitError):
        desk.fresh(ada, work="select", tasks=["todo_000000000000"])
    desk.api.add_agent("ada", "demo", command="/no/such/program")
    with pytest.raises(mk.ProviderNotInstalled):
        desk.fresh(ada)
    assert desk.live() == running
    assert desk.ask(ada, "[[recall walnut]]") == "remembered"


@pytest.mark.slow
def test_twenty_fresh_launches_and_resumes_at_once_never_overlap(desk):
    ada = desk.add("ada")
    desk.tell(ada, "Hello")

    def attempt(operation):
        try:
            return operation(ada).outcome
        except (Conflict, mk.NotRunning):
            return "refused"

    with ThreadPoolExecutor(20) as pool:
        outcomes = list(pool.map(attempt, [desk.fresh, desk.resume] * 10))
    assert "fresh" in outcomes
    assert desk.live() == [desk.launch_of(ada).runtime.id]
    runtimes = desk.runtimes()
    for earlier, later in itertools.pairwise(runtimes):
        assert earlier["lifecycle"]["termination"]["at"] <= later["startedAt"]
