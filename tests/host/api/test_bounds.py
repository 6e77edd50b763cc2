"""Every part of a request has a bound, which the OpenAPI document states and the host keeps."""

import json
import re
import tracemalloc

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_host._http import bodies
from tests.host.hosting import refusal, sql
from tests.host.teams import Team
from tests.host.tools.members import PREFIX, Member

JSON = {"content-type": "application/json"}
KEYWORDS = {"string": "maxLength", "array": "maxItems", "object": "maxProperties"}
AGENT = "/v1/mesh/agents/ada"


def places(schema, named, seen, path=()):
    """Each text, list and map in a schema, with the path to it. A named shape comes once."""
    if schema is False:
        return
    assert schema is not True, f"anything goes at {path}"
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name not in seen:
            seen.add(name)
            yield from places(named[name], named, seen, path)
    elif choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices:
            yield from places(choice, named, seen, path)
    elif not schema.keys() & {"type", "enum", "const"}:
        yield from ((path, kind, schema) for kind in KEYWORDS)
    elif not schema.keys() & {"enum", "const"}:
        if schema["type"] in KEYWORDS and "properties" not in schema:
            yield path, schema["type"], schema
        parts = [*schema.get("properties", {}).items(), *enumerate(schema.get("prefixItems", ()))]
        parts += [("key", part) for part in schema.get("patternProperties", {}).values()]
        parts += [(0, schema.get("items", False))]
        parts += [("key", schema.get("additionalProperties", False))]
        for step, part in parts:
            yield from places(part, named, seen, (*path, step))


def every_place(document):
    named, seen = document["components"]["schemas"], set()
    for route, operations in document["paths"].items():
        for method, operation in operations.items():
            roots = [((one["in"], one["name"]), one) for one in operation.get("parameters", ())]
            content = operation.get("requestBody", {}).get("content", {})
            for path, root in [*roots, *((("body",), media) for media in content.values())]:
                for place in places(root["schema"], named, seen, path):
                    yield method, route, *place


def has_fixed_length(schema):
    return re.fullmatch(r"\^[^*+]+\$", schema.get("pattern", "")) is not None


def too_large(kind, most):
    if kind == "object":
        return dict.fromkeys(map(str, range(most + 1)), "x")
    return "x" * (most + 1) if kind == "string" else ["x"] * (most + 1)


def nested(path, value):
    for step in reversed(path):
        value = [value] * (step + 1) if isinstance(step, int) else {step: value}
    return value


def issues(reply):
    assert refusal(reply) == (400, "VALIDATION"), reply.text[:500]
    return reply.json()["details"]["issues"]


def put_agent(api, **fields):
    return api.put(AGENT, json={"agent": {"name": "ada", "provider": "puppet", **fields}})


def test_the_document_states_a_bound_for_every_text_list_and_map(api):
    found = list(every_place(api.ok("GET", "/openapi.json")))
    assert {"path", "query", "header", "body"} == {path[0] for _, _, path, _, _ in found}
    assert any(route.startswith("/v1/webhooks") for _, route, *_ in found)
    for _, route, path, kind, schema in found:
        assert KEYWORDS[kind] in schema or has_fixed_length(schema), (route, path)
        assert kind != "object" or "maxLength" in schema["propertyNames"], (route, path)


@pytest.mark.slow
def test_one_past_each_bound_of_a_body_is_refused_by_field_and_limit(api):
    team = Team(api)
    member = Member(team, team.add("ada"))
    api.ok("PUT", f"/v1/projects/{team.project}/members/{member.id}/role", {"role": "owner"})
    member.start()
    ids = {"session_id": team.id, "project_id": team.project, "kind": "agent", "number": "1"}
    ids |= {"runtime_id": api.start(api.add_agent("bob"), team.id).id, "member_id": member.id}
    tried = 0
    for method, route, path, kind, schema in every_place(api.ok("GET", "/openapi.json")):
        needs_more = route.endswith("/webhooks/{name}/messages") or "{login_id}" in route
        if path[0] != "body" or needs_more or (most := schema.get(KEYWORDS[kind])) is None:
            continue
        body = nested(path[1:], too_large(kind, most))
        if path[1] == "content":  # Its kind chooses the shape.
            kinds = {"text": "instructions", "description": "skill", "files": "skill"}
            body["content"]["kind"] = kinds.get(path[2], "agent")
        url = re.sub(r"{(\w+)}", lambda found: ids.get(found[1], "x"), route)
        if route.startswith(PREFIX):
            reply = member.request(method, url, body)
        else:
            reply = api.request(method, url, json=body, params=team.scope)
        said = "\n".join(issues(reply))
        field = next(step for step in reversed(path) if isinstance(step, str))
        assert re.search(rf"\.{field}\b.*: .*at most {most:,} ", said), (route, path, said)
        tried += 1
    assert tried > 200


def test_a_value_in_the_path_the_query_or_a_header_has_a_bound(api):
    most = "x" * 8192
    assert api.get(f"/v1/sessions/{most}").status_code == 404
    assert api.get("/v1/sessions", headers={"cookie": most * 2}).is_success
    replies = {
        "path.session_id": api.get(f"/v1/sessions/{most}x"),
        "query.after": api.get("/v1/sessions/x/ui-stream", params={"after": f"{most}x"}),
        "header.if-match": api.patch(AGENT, json={}, headers={"if-match": f"{most}x"}),
    }
    for place, reply in replies.items():
        assert issues(reply) == [f"{place}: may have at most 8,192 characters"]


def test_a_head_that_is_too_large_is_refused_and_many_that_fit_share_a_connection(api):
    for _ in range(3):
        assert api.get("/health", headers={"cookie": "x" * 60_000}).is_success
    reply = api.get("/health", headers={"cookie": "x" * 1_000_000})
    assert refusal(reply) == (431, "HEADERS_TOO_LARGE")
    assert "65,536 bytes" in reply.text


@pytest.mark.parametrize("item", [b"1", b"[]", b'{"a":""}'])
def test_millions_of_items_are_refused_by_name_in_little_more_memory_than_their_text(api, item):
    items = b",".join([item] * (4_000_000 // (len(item) + 1)))
    body = b'{"agent": {"name": "ada", "provider": "puppet", "args": [%b]}}' % items
    put_agent(api, args=[""] * 1001)  # Whatever is loaded on first use.
    tracemalloc.start()
    try:
        reply = api.put(AGENT, content=body, headers=JSON)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert issues(reply) == ["body.agent.args: may have at most 1,000 items"]
    assert peak < 6 * len(body)


def test_free_form_json_has_bounds_on_its_depth_its_keys_and_its_values(api):
    def refused(value):
        return issues(put_agent(api, capabilities=value))

    assert put_agent(api, capabilities=nested(["k"] * 98, 1)).is_success
    assert refused(nested(["k"] * 99, 1)) == [
        "body.agent.capabilities.k: may be nested at most 100 levels deep"
    ]
    assert refused({"k" * 1025: 1}) == [
        "body.agent.capabilities: a key may have at most 1,024 characters"
    ]
    for rows in (20, 200):
        assert refused({"k": [[1] * 1000] * rows}) == [
            "body: may have at most 10,000 values in all"
        ]
    deep = api.put(AGENT, content=b"[" * 15_000 + b"]" * 15_000, headers=JSON)
    assert "nested at most 100 levels" in issues(deep)[0]


def test_what_is_at_its_bound_is_taken(api):
    settings = {"instructions": "x" * 1_000_000}
    assert put_agent(api, args=["x"] * 1000, adapterSettings=settings).is_success
    files = [
        {"name": "signs.json", "text": '[{"\\",' * 300_000},
        {"name": "by its field's name", "data_base64": "eHh4" * 300_000},
    ]
    api.ok("POST", f"/v1/sessions/{api.new_session()}/messages", {"text": "", "attachments": files})


@pytest.mark.slow
def test_an_agent_that_was_stored_past_a_bound_is_read_listed_and_changed(api):
    api.add_agent()
    args = ["x"] * 30_000 + ["x" * 1_000_001]
    profile = json.dumps({"name": "ada", "provider": "puppet", "args": args})
    sql(api.home, "UPDATE agents SET profile = :profile", profile=profile)
    api.ok("POST", f"{AGENT}/disable")
    assert api.ok("PATCH", AGENT, {"allowAutopilot": False})["agent"]["args"] == args
    assert api.ok("GET", "/v1/mesh/agents")["agents"][0]["args"] == args
    replied = api.ok("GET", "/openapi.json")["components"]["schemas"]["Profile"]
    assert "maxItems" not in json.dumps(replied["properties"]["args"])


@given(texts=st.lists(st.text('\\",[{x'), max_size=8), piece=st.integers(1, 9))
def test_signs_inside_texts_are_not_counted_wherever_the_pieces_end(texts, piece):
    def is_crowded(value):
        return anyio.run(bodies._crowded_start, json.dumps(value).encode()) is not None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bodies, "_PIECE", piece)
        patch.setattr(bodies, "MAX_VALUES", 4)
        full = texts + [0] * (8 - len(texts))
        assert not is_crowded(full)
        assert is_crowded([*full, 0])
