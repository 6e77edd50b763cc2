"""A host runs an agent that is no program of its own, and never says that it is confined."""

import pytest

import meshkit as mk
from tests.core.runner.transports.helpers import adapter, echo
from tests.core.toy import ToyDriver
from tests.host.hosting import in_thread, migrated, said


@pytest.fixture
def api(home):
    with in_thread(
        migrated(home), adapters=[adapter(lambda: mk.InProcess(echo), ToyDriver)]
    ) as api:
        yield api


def test_it_answers_and_is_advisory(api):
    runtime = api.start(api.add_agent(provider="far", settings={"sandbox": "auto"}))
    runtime.run()
    assert said(runtime.history()) == ['[{"end": "completed"}]']
    assert runtime.view()["sandbox"] == "advisory"


@pytest.mark.parametrize("limit", [{"sandbox": "require"}, {"sandbox": "auto", "network": []}])
def test_a_limit_refuses_it(api, limit):
    reply = api.try_start(api.add_agent(provider="far", settings=limit))
    assert reply.json()["details"]["type"] == "SandboxUnavailable"
    assert "far doesn't run as a program" in reply.text
