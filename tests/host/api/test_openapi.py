"""The host does what its OpenAPI document says, whatever it is sent."""

import re

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

import meshkit as mk
from meshkit_host._running import supervisor
from tests.host.puppet import say
from tests.host.teams import Team
from tests.host.tools.members import PREFIX, started

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def operator(api):
    return {"authorization": f"Bearer {api.token}"}


def standalone(api):
    """Gives the real values of parameters, and the caller's headers."""
    runtime = api.start()
    sent = runtime.run(say("hello"))
    runtime.post("/stop")
    ids = {"runtime_id": runtime.id, "session_id": runtime.session, "input_id": sent["id"]}
    return ids | runtime.scope | {"name": "ada", "kind": "agent"}, operator(api)


def in_a_team(api):
    team = Team(api)
    member = team.add("ada")
    task = api.ok("POST", f"{team.path}/tasks", {"text": "Mend it"})["task"]["id"]
    mission = api.ok("POST", f"{team.path}/missions", {"title": "Tea"})["mission"]["id"]
    ids = {"project_id": team.project, "session_id": team.id, "mission_id": mission}
    ids |= {"member_id": member, "holder_id": member, "task_id": task, "todo_id": task}
    return ids | {"message_id": team.post("hi", generate=False)}, operator(api)


def as_a_member(api):
    return {}, started(Team(api), "ada").headers


def place_of(operation):
    if operation.path.startswith(PREFIX):
        return as_a_member
    return in_a_team if re.search("{(project|session)_id}", operation.path) else standalone


def start_no_more_programs(monkeypatch):
    def refuse(*_, **__):
        raise mk.ProviderNotInstalled("this test starts no program")

    monkeypatch.setattr(supervisor, "prepare", refuse)
    monkeypatch.setattr("meshkit.hosting.Program.start_sign_in", refuse)
    monkeypatch.setattr("meshkit_host._rules.agents.providers.provider_status", refuse)
    # Whatever those miss fails here, as a 500, before anything runs.
    monkeypatch.setattr("meshkit._system.process.tree.Tree.__init__", None)


@pytest.mark.slow
@pytest.mark.hypothesis
@pytest.mark.parametrize("place", [standalone, in_a_team, as_a_member])
def test_generated_requests_get_no_5xx_and_no_reply_outside_the_schema(api, place, monkeypatch):
    known, headers = place(api)
    start_no_more_programs(monkeypatch)
    schema = schemathesis.openapi.from_dict(api.ok("GET", "/openapi.json"))
    schema.config.max_stream_events = 1  # Some streams never end.
    operations = [result.ok() for result in schema.get_all_operations()]
    operations = [operation for operation in operations if place_of(operation) is place]
    # Deleting comes last, and the whole after its parts, so that the others find something.
    operations.sort(key=lambda op: (op.method == "delete", -len(op.path)))
    succeeded = set()

    @settings(
        max_examples=settings().max_examples // 10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data(), made_up=st.booleans())
    def attempt(operation, cases, data, made_up):
        case = data.draw(cases)
        for parameters in () if made_up else (case.path_parameters, case.query):
            if parameters:
                parameters.update({name: known[name] for name in known.keys() & parameters.keys()})
        if operation.path.endswith("/ask") and isinstance(case.body, dict):
            case.body["blocking"] = False  # Nobody would answer.
        reply = case.call(base_url=api.url, headers=headers)
        case.validate_response(reply, checks=CHECKS)
        if reply.status_code < 300:
            succeeded.add(operation.label)

    for operation in operations:
        attempt(operation, st.one_of(map(operation.as_strategy, schemathesis.GenerationMode)))
    # The tools take their ids in the body, where the generated ones name nothing.
    share = 1 / 3 if place is as_a_member else 1 / 2
    assert len(succeeded) > len(operations) * share, "too few requests got past the refusals"


@pytest.mark.slow
def test_real_frames_of_every_stream_fit_the_document(api, runtime):
    document = api.ok("GET", "/openapi.json")
    api.ok("POST", f"/v1/sessions/{runtime.session}/messages", {"text": "hi"})
    lasts = {
        "/v1/mesh/sessions/{runtime_id}/stream/raw": "completed",
        "/v1/mesh/sessions/{runtime_id}/stream/convenience": "turn-end",
        "/v1/mesh/sessions/{runtime_id}/usage/events": "total",
        "/v1/sessions/{session_id}/ui-stream": "remove",
        "/v1/sessions/{session_id}/mesh-state/stream": "mesh.turn_ended",
    }
    for template, last in lasts.items():
        content = document["paths"][template]["get"]["responses"]["200"]["content"]
        data = content["text/event-stream"]["schema"]["properties"]["data"]
        schema = data["contentSchema"] | {"components": document["components"]}
        validator = jsonschema_rs.Draft202012Validator(schema)
        assert not validator.is_valid({"kind": "nonsense"})
        path = template.format(runtime_id=runtime.id, session_id=runtime.session)
        with api.events(path, **runtime.scope) as stream:
            usage = {"total": 2, "input": 1, "output": 1}
            runtime.send({"ask": "c", "command": "ls"}, {"end": "completed", "usage": usage})
            for frame in stream.through(last):
                validator.validate(frame)
