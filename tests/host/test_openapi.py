"""The host does what its OpenAPI document says, whatever it is sent."""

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
from meshkit_host._runtimes import supervisor
from tests.host.puppet import say

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def is_stream(operation):
    return "text/event-stream" in operation["responses"].get("200", {}).get("content", {})


@pytest.fixture
def inert(api, monkeypatch):
    """An ended runtime, on a host that can no longer start any program, made up or not."""
    runtime = api.start()
    runtime.run(say("hello"))
    runtime.post("/stop")

    def refuse(*_, **__):
        raise mk.ProviderNotInstalled("this test starts no program")

    monkeypatch.setattr(supervisor, "prepare", refuse)
    monkeypatch.setattr("meshkit_host._logins.rules.require_program", refuse)
    monkeypatch.setattr("meshkit_host._agents.providers.provider_status", refuse)
    # Whatever those miss fails here, as a 500, before anything runs.
    monkeypatch.setattr("meshkit._process.tree.Tree.__init__", None)
    return runtime


def test_generated_requests_get_no_5xx_and_no_reply_outside_the_schema(api, inert):
    schema = schemathesis.openapi.from_dict(api.ok("GET", "/openapi.json"))
    known = {"runtime_id": inert.id, "session_id": inert.session, "name": "ada"}
    operations = [result.ok() for result in schema.get_all_operations()]
    # Deleting comes last, so that the others find something.
    operations.sort(key=lambda operation: operation.method == "delete")
    succeeded = set()

    @settings(
        max_examples=settings().max_examples // 5,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data(), real=st.booleans())
    def attempt(operation, cases, data, real):
        case = data.draw(cases)
        if real and not (is_stream(operation.definition.raw) and "/v1/sessions" in case.path):
            for name in known.keys() & (case.path_parameters or {}).keys():
                case.path_parameters[name] = known[name]
            if "transcriptTargetId" in (case.query or {}):
                case.query.update(inert.scope)
        reply = case.call(base_url=api.url, headers={"Authorization": f"Bearer {api.token}"})
        case.validate_response(reply, checks=CHECKS)
        if reply.status_code < 300:
            succeeded.add(operation.label)

    for operation in operations:
        attempt(operation, st.one_of(map(operation.as_strategy, schemathesis.GenerationMode)))
    assert len(succeeded) > len(operations) / 2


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
