"""An SSE reader that only stores bytes while the clock runs, and parses them afterwards."""

import math
import re
import socket
import threading
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import httptools

_CHUNK = re.compile(rb"#(\d+)@(\d+);")
_PATIENCE = 300


class Reader:
    """Subscribes at once, and reads until it has a whole SSE record that holds `last_word`."""

    def __init__(self, url, headers, last_word):
        parts = urlsplit(url)
        self._pieces = []
        self._begun = threading.Event()
        self._socket = socket.create_connection((parts.hostname, parts.port), _PATIENCE)
        fields = {"host": parts.netloc, "accept": "text/event-stream"} | headers
        lines = [f"GET {parts.path}?{parts.query} HTTP/1.1", *map(": ".join, fields.items())]
        self._socket.sendall("\r\n".join([*lines, "", ""]).encode())
        self._pieces.append((time.monotonic_ns(), first := self._socket.recv(12)))
        if first != b"HTTP/1.1 200":
            raise AssertionError(f"{parts.path} answered {first}")
        self._thread = threading.Thread(target=self._read, args=(last_word,), daemon=True)
        self._thread.start()

    def _read(self, last_word):
        tail, found = b"", False
        with self._socket:
            while data := self._socket.recv(1 << 18):
                self._pieces.append((time.monotonic_ns(), data))
                if not self._begun.is_set() and _CHUNK.search(tail + data):
                    self._begun.set()
                found = found or last_word in data or last_word in tail + data[:32]
                tail = (tail + data[-32:])[-32:]
                if found and tail.endswith((b"\n\n", b"\n\n\r\n")):
                    return

    def wait_for_a_chunk(self):
        if not self._begun.wait(_PATIENCE):
            raise AssertionError("no chunk came")

    def wait(self):
        """When the last byte came, by `time.monotonic_ns`."""
        self._thread.join()
        return self._pieces[-1][0]

    def lines(self):
        """Each line of the stream, with the time of its arrival."""
        body = []
        parser = httptools.HttpResponseParser(SimpleNamespace(on_body=body.append))
        for arrival, data in self._pieces:
            parser.feed_data(data)
            if b"\n" in data:
                *whole, rest = b"".join(body).split(b"\n")
                body[:] = [rest]
                yield from ((arrival, line) for line in whole)

    def delays(self, since=0, until=math.inf):
        """For each chunk sent in that time, by its number, the nanoseconds until it first came."""
        delays = {}
        for arrival, line in self.lines():
            # stream-json repeats a message whole at its end, which would hide a lost raw frame.
            if rb"{\"type\":\"assistant\"" not in line:
                for number, sent in _CHUNK.findall(line):
                    if since <= int(sent) < until:
                        delays.setdefault(int(number), arrival - int(sent))
        return delays
