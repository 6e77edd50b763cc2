"""A loopback relay to the test server that breaks a connection at a chosen message."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from tests import postgres


class Cutter(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), _Relay)
        place = f"127.0.0.1:{self.server_address[1]}/{postgres.name_in(url)}"
        self.url = f"postgresql://meshkit:{postgres.PASSWORD}@{place}?sslmode=disable"
        self.marker = None
        self.down = False

    def cut_at(self, marker, *, delivered, stay_down=False):
        """The next message with these bytes gets no reply. The server may get it, or not."""
        self.marker, self.delivered, self.stay_down = marker, delivered, stay_down


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        cutter, client = self.server, self.request
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(str(postgres.shared().socket))
            while not cutter.down:
                (source, *_), _, _ = select.select([client, server], [], [])
                if not (data := source.recv(65536)):
                    return
                if source is client and cutter.marker and cutter.marker in data:
                    cutter.marker, cutter.down = None, cutter.stay_down
                    if cutter.delivered:
                        server.sendall(data)
                        server.recv(65536)
                    return
                (server if source is client else client).sendall(data)


@contextmanager
def relayed(url):
    with Cutter(url) as cutter:
        threading.Thread(target=cutter.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield cutter
        finally:
            cutter.shutdown()
