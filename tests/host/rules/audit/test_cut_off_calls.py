"""Calls whose turn ends before their result comes."""

import dataclasses

import pytest

import meshkit as mk
from tests.core.toy import project
from tests.host.hosting import in_thread
from tests.host.puppet import Puppet
from tests.host.rules.audit.audited import Audited
from tests.support import wait_until

RESULT = {"result": "", "id": "c"}


class Observed(Puppet):
    """It takes instructions, so a member's prompt reaches it as the bare script."""

    @mk.hookimpl
    def meshkit_provider(self):
        provider = super().meshkit_provider()
        return dataclasses.replace(provider, features=provider.features | {"instructions"})


class Gated(Observed):
    @mk.hookimpl
    def meshkit_provider(self):
        provider = super().meshkit_provider()
        return dataclasses.replace(provider, features=provider.features | {"gate"})

    @mk.hookimpl
    def meshkit_projector(self):
        def with_failures(frame):
            yield from project(frame)
            if "failed" in frame:
                yield mk.ToolResult(frame["failed"], "aborted", status="failed")

        return with_failures


@pytest.fixture
def team(home):
    adapters = [mk.Adapter("gated", Gated()), mk.Adapter("observed", Observed())]
    with in_thread(home, adapters=adapters) as api:
        yield Audited(api)


def launched(team, provider):
    ada = team.add("ada", provider)
    team.api.ok("POST", f"{team.path}/members/{ada}/launch", {})
    return team.runtime(ada)


def calling(command, provider):
    asking = [{"ask": "c", "command": command}, "read()"] if provider == "gated" else []
    return [{"call": "shell", "id": "c", "input": {"command": command}}, *asking]


def cut_off(team, provider):
    """A member's runtime whose call `c` is uncertain."""
    (runtime := launched(team, provider)).run()  # Else a brief would open the next script.
    runtime.send(*calling("touch first", provider), {"end": "aborted"})
    team.uncertain()
    return runtime


def test_a_call_that_is_cut_off_before_it_reaches_the_gate_has_no_unknown_effect(team):
    """Pi names a call before it asks, so a stop or an interrupt can come between the two."""
    runtime = launched(team, "gated")
    call = {"call": "shell", "id": "c", "input": {"command": "touch made"}}
    with runtime.events("/stream/convenience") as stream:
        runtime.send(call, "read()", {"failed": "c"}, {"end": "aborted"})
        stream.through("touch made")
    runtime.post("/interrupt")
    assert [call["outcome"] for call in wait_until(team.calls)] == ["cancelled"]
    assert team.summary()["uncertain"] == []


@pytest.mark.parametrize(("provider", "second"), [("gated", "refused"), ("observed", "completed")])
def test_another_call_with_the_same_id_leaves_the_first_uncertain(team, provider, second):
    cut_off(team, provider).run(*calling("touch second", provider), RESULT)
    outcomes = {call["target"]: call["outcome"] for call in team.calls()}
    assert outcomes == {"touch first": "uncertain", "touch second": second}


def test_a_late_result_settles_an_observed_call_under_the_task_that_was_recorded_for_it(team):
    cut_off(team, "observed").run(*calling("touch first", "observed"), RESULT)
    (call,), (task,) = team.calls(), team.api.ok("GET", f"{team.path}/work")["tasks"]
    assert (call["gating"], call["outcome"]) == ("observed", "completed")
    assert (call["taskId"], task["assignment"]["assignedBy"]) == (task["id"], "operator")
