"""The scripted model's failures, its choice of tools, and its record of what it was sent."""

import base64
import json
import time

import httpx
import pytest

from tests.core.testing.model_clients import Anthropic, Chat, Gemini, Responses

APIS = [Anthropic, Responses, Chat, Gemini]
PICTURE = base64.b64encode(b"picture").decode()
SCHEMA = {"type": "object"}


@pytest.fixture
def http(scripted_model):
    with httpx.Client(base_url=scripted_model.url, timeout=30) as http:
        yield http


def post(http, api, prompt):
    client = api(http)
    client.history.append(client.message("user", prompt))
    return http.post(client.path, json=client.body())


def chat_call(http, prompt, tools, *later):
    functions = [{"function": {"name": n, "parameters": p}} for n, p in tools.items()]
    messages = [{"role": "system", "content": "Deferred: mcp__notes__add"}]
    messages += [{"role": "user", "content": prompt}, *later]
    body = {"model": "m", "tools": functions, "messages": messages}
    [call] = http.post(Chat.path, json=body).json()["choices"][0]["message"]["tool_calls"]
    return call["function"]["name"], json.loads(call["function"]["arguments"]), call["id"]


def takes(*names, **nested):
    lists = {name: {"items": items} for name, items in nested.items()}
    return {"properties": {name: {} for name in names} | lists}


@pytest.mark.parametrize(
    ("api", "cause", "status", "mark"),
    [
        (Anthropic, "signed-out", 401, "authentication_error"),
        (Anthropic, "overloaded", 529, "overloaded_error"),
        (Anthropic, "quota-exhausted", 400, "credit balance"),
        (Anthropic, "context-full", 400, "prompt is too long"),
        (Chat, "quota-exhausted", 429, "insufficient_quota"),
        (Chat, "model-not-found", 404, "model_not_found"),
        (Responses, "context-full", 200, "response.failed"),
        (Responses, "quota-exhausted 60", 429, "usage_limit_reached"),
        (Gemini, "signed-out", 400, "API_KEY_INVALID"),
        (Gemini, "quota-exhausted", 429, "PerDay"),
        (Gemini, "rate-limited 60", 429, '"retryDelay": "60s"'),
    ],
)
def test_a_cause_has_its_vendors_shape(http, api, cause, status, mark):
    response = post(http, api, f"[[fail {cause}]]")
    assert response.status_code == status
    assert mark in response.text


def test_a_spent_plan_says_when_it_resets(http):
    began = int(time.time())
    headers = post(http, Anthropic, "[[fail quota-exhausted 60]]").headers
    assert headers["retry-after"] == "60"
    assert began + 60 <= int(headers["anthropic-ratelimit-unified-reset"]) <= time.time() + 60


@pytest.mark.parametrize("api", APIS)
def test_a_retry_fails_once(http, api):
    with pytest.raises(httpx.RemoteProtocolError):
        api(http).send("[[retry network]] [[say back]]")
    assert api(http).send("[[retry network]] [[say back]]").text == "back"


@pytest.mark.parametrize("api", APIS)
def test_a_loop_never_ends(http, api):
    client = api(http)
    replies = [client.send("[[loop [[run echo {n}]]]]"), *(client.send_result() for _ in range(3))]
    commands = [command for reply in replies for command in reply.calls[0][1].values()]
    assert commands == ["echo 1", "echo 2", "echo 3", "echo 4"]
    assert "takes a tool call" in client.refusal("[[loop [[say hi]]]]")[1]


@pytest.mark.parametrize(
    ("prompt", "tools", "arguments"),
    [
        ("[[read a]]", {"read": takes("filePath")}, {"filePath": "a"}),
        ("[[move a b c]]", {"bash": {}}, {"command": "mv a 'b c'"}),
        (
            "[[edit a old new]]",
            {"edit": takes("path", edits=takes("oldText", "newText"))},
            {"path": "a", "edits": [{"oldText": "old", "newText": "new"}]},
        ),
        (
            "[[todo x A | B]]",
            {"update_plan": takes(plan=takes("step", "status"))},
            {"plan": [{"step": "A", "status": "completed"}, {"step": "B", "status": "pending"}]},
        ),
        (
            "[[ask Which? | A]]",
            {"ask_user_question": takes(questions=takes("question", options=takes("label")))},
            {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]},
        ),
        ('[[answer {"n": 1}]]', {"mcp__meshkit__StructuredOutput": {}}, {"n": 1}),
    ],
)
def test_a_call_fits_the_tool_that_is_offered(http, prompt, tools, arguments):
    assert chat_call(http, prompt, tools)[:2] == (*tools, arguments)


def test_a_deferred_tool_is_loaded_and_then_called(http):
    prompt, tools = '[[call add {"n": 1}]]', {"tool_search": {}, "tool_call": {}}
    name, arguments, key = chat_call(http, prompt, tools)
    assert (name, arguments) == ("tool_search", {"query": "select:mcp__notes__add"})
    name, arguments, _ = chat_call(http, prompt, tools, {"role": "tool", "tool_call_id": key})
    assert (name, arguments) == ("tool_call", {"name": "mcp__notes__add", "arguments": {"n": 1}})


URL = f"data:image/png;base64,{PICTURE}"
SENT = {
    Anthropic: {
        "system": "Be brief.",
        "output_config": {"effort": "high", "format": {"schema": SCHEMA}},
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "image", "source": {"data": PICTURE}},
                    {"type": "text", "text": "hi"},
                ],
            }
        ],
    },
    Responses: {
        "instructions": "Be brief.",
        "reasoning": {"effort": "high"},
        "text": {"format": {"schema": SCHEMA}},
        "input": [{"role": "user", "content": [{"image_url": URL}, {"text": "hi"}]}],
    },
    Chat: {
        "reasoning_effort": "high",
        "response_format": {"json_schema": {"schema": SCHEMA}},
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"text": "hi"}, {"image_url": {"url": URL}}]},
        ],
    },
    Gemini: {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "generationConfig": {"thinkingConfig": {"thinkingLevel": "HIGH"}, "responseSchema": SCHEMA},
        "contents": [{"parts": [{"text": "hi"}, {"inlineData": {"data": PICTURE}}]}],
    },
}


@pytest.mark.parametrize("api", APIS)
def test_what_was_sent_reads_the_same_in_every_api(scripted_model, http, api):
    http.post(api.path, json=api(http).body() | SENT[api]).raise_for_status()
    [sent] = scripted_model.inputs
    assert (sent.model, sent.system, sent.prompt, sent.effort) == ("m", "Be brief.", "hi", "high")
    assert (sent.images, sent.schema) == ((b"picture",), SCHEMA)
    assert "mcp__notes__add" in sent.tools
