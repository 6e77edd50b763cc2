"""A program that offers an MCP server of the older SSE transport on stdin and stdout.

Every provider can start a command, and only some speak SSE. Such a server sends an `endpoint`
event with the address to post messages to, and then its own messages as `message` events.
"""

import json
import os
import sys
import threading
from typing import NoReturn

TARGET = "MESHKIT_SSE_SERVER"
"""Holds the URL and the headers as JSON in hexadecimal, in which no provider expands anything."""


def _main() -> NoReturn:
    # Imported here, since every launch with a server imports this module for its path.
    import httpx
    from httpx_sse import connect_sse

    address, headers = json.loads(bytes.fromhex(os.environ[TARGET]))
    client = httpx.Client(headers=headers, timeout=httpx.Timeout(None, connect=30))

    def post_all(endpoint: httpx.URL) -> NoReturn:
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                kind = {"content-type": "application/json"}
                client.post(endpoint, content=line, headers=kind).raise_for_status()
            except httpx.HTTPError as exc:
                _fail(exc)
        os._exit(0)

    try:
        with connect_sse(client, "GET", address) as source:
            url, posting = source.response.raise_for_status().url, False
            for event in source.iter_sse():
                if event.event == "endpoint" and not posting:
                    endpoint, posting = url.join(event.data), True
                    if (endpoint.scheme, endpoint.netloc) != (url.scheme, url.netloc):
                        _fail("it wants its messages, and so the headers, sent to another host")
                    threading.Thread(target=post_all, args=[endpoint]).start()
                elif event.event == "message" and event.data:
                    sys.stdout.buffer.write(event.data.replace("\n", " ").encode() + b"\n")
                    sys.stdout.buffer.flush()
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as exc:
        _fail(exc)
    _fail("it closed its stream")


def _fail(cause: str | Exception) -> NoReturn:
    """End both threads. An error's own text is left out, since it quotes the URL and its key."""
    if isinstance(cause, Exception):
        response = getattr(cause, "response", None)
        cause = f"HTTP {response.status_code}" if response else type(cause).__name__
    print(f"the SSE server failed: {cause}", file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    _main()
