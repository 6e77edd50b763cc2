import pytest

from meshkit.client import AccessDenied, Conflict, SyncClient
from tests.host.hosting import refusal
from tests.support import wait_until


@pytest.fixture
def second(desk):
    """Another connection of the operator's."""
    with SyncClient() as client:
        yield client


def assert_only_observes(client, desk, member, runtime, approval):
    with client.connect(runtime) as agent:
        for control in (
            lambda: agent.send("[[run touch intruded]]"),
            lambda: agent.steer("[[run touch intruded]]"),
            lambda: agent.approve(approval),
            lambda: agent.resize(80, 24),
            agent.interrupt,
            agent.stop,
            lambda: client.runtimes.restart(runtime),
            lambda: client.launches.fresh(desk.id, member),
            lambda: client.launches.stop(desk.id, member),
            lambda: client.launches.take_control(runtime, "intruder"),
        ):
            with pytest.raises(Conflict, match="controls this runtime") as refused:
                control()
            assert refused.value.code == "NOT_CONTROLLER"
        client.launches.release_control(runtime)
        assert [waiting.id for waiting in agent.approvals()] == [approval]
        assert any(event.kind == "tool-call" for event in agent.timeline().events)


def test_one_connection_controls_and_after_a_transfer_the_old_one_only_observes(desk, second):
    ada = desk.add("ada", agent={"approvals": "ask"})
    runtime = desk.resume(ada).launch.runtime
    desk.launches.take_control(runtime, "terminal")
    desk.client.runtimes.send(runtime, "[[run touch allowed]]")
    approval = desk.approval(ada)
    assert_only_observes(second, desk, ada, runtime, approval)
    assert desk.launch_of(ada).controller.name == "terminal"

    second.launches.take_control(runtime, "console", take_over=True)
    assert_only_observes(desk.client, desk, ada, runtime, approval)
    second.runtimes.approve(runtime, approval)
    wait_until((desk.cwd / "allowed").exists)

    assert second.launches.stop(desk.id, ada) == [runtime.id]
    assert not (desk.cwd / "intruded").exists()
    assert desk.resume(ada).launch.controller is None
    changes = [r for r in desk.records() if r["operation"].startswith("control.")]
    assert [record["operation"] for record in changes] == ["control.take", "control.transfer"]


def test_control_that_is_not_renewed_runs_out(desk):
    ada = desk.add("ada")
    desk.resume(ada)
    runtime = desk.runtime(ada)
    token = runtime.post("/control", {"name": "gone", "leaseSeconds": 1})["token"]
    wait_until(lambda: desk.launch_of(ada).controller is None)
    desk.launches.take_control(desk.launch_of(ada).runtime, "next")
    for route in ("/control/renew", "/stop"):
        late = runtime.request("POST", route, {}, headers={"x-meshkit-control": token})
        assert refusal(late) == (409, "NOT_CONTROLLER")


def test_a_client_renews_its_control(desk):
    runtime = desk.resume(desk.add("ada")).launch.runtime
    desk.launches.take_control(runtime, "terminal", lease_seconds=1)
    first = desk.sql("SELECT expires_at FROM controllers")
    wait_until(lambda: desk.sql("SELECT expires_at FROM controllers") > first)


def test_control_needs_the_permission(desk):
    ada = desk.add("ada")
    runtime = desk.resume(ada).launch.runtime
    issued = desk.client.access.issue_token(desk.project, name="guest", role="reviewer")
    with SyncClient(token=issued.secret) as guest:
        for attempt in (
            lambda: guest.launches.take_control(runtime, "guest", take_over=True),
            lambda: guest.launches.fresh(desk.id, ada),
            lambda: guest.launches.stop(desk.id, ada),
        ):
            with pytest.raises(AccessDenied):
                attempt()
        assert guest.launches.check(runtime).controller is None


def test_control_does_not_hold_back_the_sessions_messages_or_a_removal(desk, second):
    ada = desk.add("ada")
    second.launches.take_control(desk.resume(ada).launch.runtime, "terminal")
    assert desk.ask(ada, "[[say Heard]]") == "Heard"
    desk.client.members.remove(desk.id, ada)
    assert desk.live() == []
