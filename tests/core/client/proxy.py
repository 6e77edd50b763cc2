"""A loopback proxy that breaks connections, as a bad network does."""

import random
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    """With a seed, it cuts replies after random numbers of bytes, in a header or a frame alike.

    Only requests that begin with one of `prefixes` are cut.
    """

    daemon_threads = True

    def __init__(self, find_host, seed, typical_bytes, prefixes):
        super().__init__(("127.0.0.1", 0), Relay)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.find_host = find_host
        self.cuts = 0
        self.requests = []
        """The first line of each request."""
        self.lose_reply_to = None
        """The next request whose first line holds this reaches the host, but its reply is lost."""
        self.open = threading.Event()
        self.open.set()
        self.relays = set()
        self._random = None if seed is None else random.Random(seed)
        self._typical_bytes = typical_bytes
        self._prefixes = prefixes

    def allowance(self, line):
        """How many bytes of the reply to let through."""
        self.requests.append(line.decode())
        if self.lose_reply_to and self.lose_reply_to in line.decode():
            self.lose_reply_to = None
            return 0
        if self._random is None or not line.startswith(self._prefixes):
            return float("inf")
        # The tail is long, so that a reply of any size gets through in the end.
        return int(self._typical_bytes * (self._random.paretovariate(1) - 1))

    @contextmanager
    def outage(self):
        self.open.clear()
        for relay in list(self.relays):
            relay.cut()
        try:
            yield
        finally:
            self.open.set()


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, self.left = self.server, float("inf")
        host = urlsplit(proxy.find_host())
        with suppress(OSError), socket.create_connection((host.hostname, host.port)) as self.host:
            proxy.relays.add(self)
            if proxy.open.is_set():
                threading.Thread(target=self.carry_requests, daemon=True).start()
                self.carry_replies()
            self.cut()
        proxy.relays.discard(self)

    def carry_requests(self):
        with suppress(OSError):
            while data := self.request.recv(1 << 16):
                if (line := data.partition(b"\r\n")[0]).endswith(b" HTTP/1.1"):
                    self.left = self.server.allowance(line)
                self.host.sendall(data)
        self.cut()

    def carry_replies(self):
        while data := self.host.recv(1 << 16):
            if len(data) > self.left:
                self.request.sendall(data[: self.left])
                self.server.cuts += 1
                if self.left % 2:  # Some end with a reset, and the others with a plain close.
                    linger = struct.pack("ii", 1, 0)
                    self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                return
            self.left -= len(data)
            self.request.sendall(data)

    def cut(self):
        for side in (self.request, self.host):
            with suppress(OSError):
                side.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxy_to(find_host, *, seed=None, typical_bytes=1500, prefixes=(b"GET",)):
    """`find_host` gives the host's URL, for each new connection."""
    with Proxy(find_host, seed, typical_bytes, prefixes) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
