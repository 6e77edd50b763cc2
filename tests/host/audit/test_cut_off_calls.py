"""Pi names a call before it asks, so a stop or an interrupt can come between the two."""

import dataclasses

import meshkit as mk
from tests.core.toy import project
from tests.host.audit.audited import Audited
from tests.host.hosting import in_thread
from tests.host.puppet import Puppet
from tests.support import wait_until


class Gated(Puppet):
    @mk.hookimpl
    def meshkit_provider(self):
        provider = super().meshkit_provider()
        return dataclasses.replace(provider, features=provider.features | {"gate", "instructions"})

    @mk.hookimpl
    def meshkit_projector(self):
        def with_failures(frame):
            yield from project(frame)
            if "failed" in frame:
                yield mk.ToolResult(frame["failed"], "aborted", status="failed")

        return with_failures


def test_a_call_that_is_cut_off_before_it_reaches_the_gate_has_no_unknown_effect(home):
    with in_thread(home, adapters=[mk.Adapter("gated", Gated())]) as api:
        team = Audited(api)
        ada = team.add("ada", "gated")
        api.ok("POST", f"{team.path}/members/{ada}/launch", {})
        runtime = team.runtime(ada)
        call = {"call": "shell", "id": "c", "input": {"command": "touch made"}}
        with runtime.events("/stream/convenience") as stream:
            runtime.send(call, "read()", {"failed": "c"}, {"end": "aborted"})
            stream.through("touch made")
        runtime.post("/interrupt")
        assert [call["outcome"] for call in wait_until(team.calls)] == ["cancelled"]
        assert team.summary()["uncertain"] == []
