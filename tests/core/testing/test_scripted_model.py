"""The scripted model, over a real socket, in each vendor's API."""

import json
import subprocess
import sys
import time

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit import testing
from tests.core.testing.model_clients import MCP_TOOL, Anthropic, Chat, Gemini, Responses

APIS = [Anthropic, Responses, Chat, Gemini]


@pytest.fixture(scope="module")
def model():
    with testing.scripted_model() as model:
        yield model


@pytest.fixture(scope="module")
def http(model):
    with httpx.Client(base_url=model.url, timeout=30) as http:
        yield http


@pytest.fixture(params=APIS)
def client(request, http):
    return request.param(http)


def test_text_and_reasoning_stream_apart(client):
    reply = client.send("Please [[think let me see]] and [[say one two three]]")
    assert (reply.reasoning, reply.pieces) == ("let me see", ["one ", "two ", "three"])


@pytest.mark.parametrize("api", APIS)
@given(texts=st.lists(st.text(st.characters(codec="utf-8", exclude_characters="]<")), min_size=1))
def test_any_text_comes_back_exactly_and_in_order(http, api, texts):
    prompt = " ".join(f"[[say {text}]]" for text in texts)
    assert api(http).send(prompt).text == "".join(texts)


@pytest.mark.parametrize("prompt", ["hello", "[[say never closed", "[[say " * 100_000], ids=len)
def test_with_no_directive_it_says_done(client, prompt):
    assert client.send(prompt).text == "done"


def test_each_tool_call_ends_a_reply_and_the_rest_follows_its_result(client):
    first = client.send('[[say A]] [[run ls]] [[write a.txt b c]] [[call add {"n": [1]}]]')
    assert (first.text, first.calls) == ("A", [client.shell_call])
    assert client.send_result().calls == [client.write_call]
    assert client.send_result().calls == [(MCP_TOOL, {"n": [1]})]
    assert client.send_result().text == "done"
    assert client.send("[[say next turn]] [[run ls]]").text == "next turn"


def test_recall_sees_only_what_came_before_the_prompt(client):
    assert client.send("plum [[recall plum]]").text == "unknown"
    assert client.send("[[recall plum]]").text == "remembered"


def test_text_that_the_provider_injects_is_not_the_prompt(client):
    client.history.append(client.message("user", "[[say typed]]"))
    assert client.send(client.injected).text == "typed"


def test_slow_paces_its_pieces(client):
    started = time.monotonic()
    assert client.send("[[slow 3]]").pieces == ["0 ", "1 ", "2 "]
    assert time.monotonic() - started >= 0.2


@pytest.mark.parametrize("api", APIS)
def test_a_slow_reply_streams_at_once_and_ends_with_the_model(api):
    with httpx.Client(timeout=30) as http:
        with testing.scripted_model() as model:
            http.base_url = model.url
            client = api(http)
            client.history.append(client.message("user", "[[slow 10000]]"))
            events = client.events()
            next(events)
        assert len(list(events)) < 10000
        with pytest.raises(httpx.ConnectError):
            http.get("/")


@pytest.mark.parametrize("api", APIS)
def test_a_stream_breaks_mid_sentence_once(scripted_model, api):
    with httpx.Client(base_url=scripted_model.url, timeout=30) as http:
        client, prompt, received = api(http), "[[break alpha beta gamma]]", []
        client.history.append(client.message("user", prompt))
        with pytest.raises(httpx.RemoteProtocolError, match="incomplete chunked read"):
            received.extend(client.events())
        assert "beta" in str(received)
        assert "gamma" not in str(received)
        assert api(http).send(prompt).text == "alpha beta gamma"


def test_fail_waits_for_its_place_in_the_script(client):
    client.send("[[run ls]] [[fail 429]]")
    with pytest.raises(httpx.HTTPStatusError, match="429"):
        client.send_result()


@pytest.mark.parametrize(
    ("prompt", "status", "cause"),
    [
        ("[[fail 500]]", 500, "scripted failure"),
        ("[[fail soon]]", 400, "[[fail]] takes a number from 400 to 599"),
        ("[[slow 999999999]]", 400, "[[slow]] takes a number"),
        ("[[call add {broken}]]", 400, "[[call add]] takes a JSON object"),
        ("[[call add [1]]]", 400, "takes a JSON object, not '[1]'"),
    ],
)
def test_a_refusal_names_its_cause(client, prompt, status, cause):
    got, message = client.refusal(prompt)
    assert got == status
    assert cause in message


@pytest.mark.parametrize("api", [Chat, Gemini])
def test_a_tool_that_was_not_offered_is_refused(http, api):
    assert api(http).refusal("[[call absent]]") == (400, "no offered tool fits [[call absent]]")


def test_a_reply_comes_whole_when_no_stream_is_asked_for(client):
    client.history.append(client.message("user", "[[say one two]]"))
    path = client.path.replace("streamGenerate", "generate")
    response = client.http.post(path, json=client.body() | {"stream": False})
    assert '"one two"' in json.dumps(response.json())


@pytest.mark.parametrize("api", [Chat, Gemini])
def test_a_side_request_does_not_act_on_the_prompt_it_quotes(http, api):
    class Toolless(api):
        def body(self):
            return super().body() | {"tools": []}

    assert Toolless(http).send("Give a title to: [[fail 500]]").text == "Scripted session"


@pytest.mark.parametrize("content", [b"{", b"[]", b"\xff", b'{"messages": 1}'])
def test_a_malformed_request_is_refused(http, content):
    assert http.post(Anthropic.path, content=content).status_code == 400


def test_requests_are_kept_as_sent_even_to_an_unknown_path(scripted_model):
    chunks = iter([b'{"a"', b": 1}"])
    response = httpx.post(f"{scripted_model.url}/other?b", content=chunks, headers={"X-Key": "k"})
    assert response.status_code == 404
    (request,) = scripted_model.requests
    assert (request["path"], request["body"]) == ("/other?b", {"a": 1})
    assert request["headers"]["x-key"] == "k"


def imported_by(statement):
    program = f"{statement}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_model_needs_no_pytest():
    assert "pytest" not in imported_by("from meshkit.testing import scripted_model")


def test_the_pytest_plugin_loads_nothing_until_its_fixture_is_used():
    added = imported_by("import meshkit.testing._fixtures") - imported_by("import meshkit, pytest")
    assert added == {"meshkit.testing", "meshkit.testing._fixtures"}
