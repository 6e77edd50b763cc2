"""Nothing is written to a stream after its end."""

import anyio
import pytest

from meshkit_host import Settings
from meshkit_host._base.metrics import Metrics
from meshkit_host._http.sse import EventStream, Subscribers


@pytest.mark.anyio
async def test_a_keepalive_that_is_due_during_the_last_write_is_dropped(tmp_path):
    sent = []

    async def chunks():
        yield b"data: 1\n\n"

    async def send(message):
        sent.append(message)
        if message.get("more_body") is False:
            await anyio.sleep(0.05)

    subscribers = Subscribers(Settings(home=tmp_path, keepalive_interval=0.01), Metrics())
    await EventStream(subscribers, chunks())({}, anyio.sleep_forever, send)
    assert sent[-1]["more_body"] is False
