"""The example of a host on public names alone, through a `kill -9` and a restart."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx

from tests.host.hosting import events, said
from tests.support import REPOSITORY, wait_until


@contextmanager
def own_host(folder):
    """Gives a client. Leaving the block is a `kill -9`."""
    command = [sys.executable, REPOSITORY / "examples/own_host.py", "state"]
    transport = httpx.HTTPTransport(uds=str(folder / "state/socket"))

    def answers():
        assert process.poll() is None
        with suppress(httpx.ConnectError):
            return client.get("/events/raw").is_success

    with (
        subprocess.Popen(command, cwd=folder) as process,
        httpx.Client(transport=transport, base_url="http://host", timeout=30) as client,
    ):
        try:
            wait_until(answers, 60)
            yield client
        finally:
            process.kill()


def read(client, view, *, through=None, **params):
    """A stream's frames, to its end or to the first with this text in it."""
    frames = []
    with client.stream("GET", f"/stream/{view}", params=params) as reply:
        for line in reply.iter_lines():
            frames.append(json.loads(line))
            if through and through in line:
                break
    return frames


def test_it_ends_the_open_turn_and_resumes_the_conversation(tmp_path):
    with own_host(tmp_path) as client:
        client.post("/input", content="[[say first]]")
        first = read(client, "convenience", through="turn-end")
        client.post("/input", content="[[say begun]] [[slow 600]]")
        cut = read(client, "convenience", through='"text":"begun"', after=first[-1]["cursor"])
        raw = read(client, "raw", through="begun")
    with own_host(tmp_path) as client:
        end = events(read(client, "convenience", after=cut[-1]["cursor"]))[-1]
        assert (end["kind"], end["reason"]) == ("turn-end", "error")
        assert end["diagnostic"]["message"] == "the host died"
        assert read(client, "raw", after=raw[0]["cursor"])[: len(raw) - 1] == raw[1:]

        client.post("/input", content="[[say again]]")
        again = events(read(client, "convenience", through="turn-end"))[-1]
        assert again["reason"] == "completed"
        assert again["providerSessionRef"] == events(first)[-1]["providerSessionRef"]
        history = said(events(client.get("/events/convenience").json()))
        assert (history[0], history[-1]) == ("first", "again")
        assert client.get("/stream/raw", params={"after": "nonsense"}).status_code == 400
