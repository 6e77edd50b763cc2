"""An agent behind HTTP. A prompt is a list of events to send, in which "drop" cuts the stream."""

import json
import os
import queue
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    def __init__(self, *, port=0, secret=None, ids=True, resumes=True):
        super().__init__(("127.0.0.1", port), Handler)
        self.secret, self.ids, self.resumes = secret, ids, resumes
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.due = queue.Queue()
        self.sent = 0
        self.resumed_from = []
        self.paths = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if last := self.headers["last-event-id"]:
            server.resumed_from.append(last)
        if not self._begin(410 if last and not server.resumes else 200, "text/event-stream"):
            return
        while (data := server.due.get()) != "drop":
            server.sent += 1
            self._event(data, f"id: {server.sent}\r\n" * server.ids)
        self.wfile.write(b'id: 99\r\ndata: {"say": "cut sh')

    def do_POST(self):
        events = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.paths.append(self.path)
        if events == "refuse":
            self._begin(422, "application/json")
            self.wfile.write(b'{"why": "no"}')
        elif events == "call yourself":
            self._begin(204, "text/plain")
            for port in (self.server.server_port, int(os.environ["OTHER_PORT"])):
                code = f"import socket; socket.create_connection(('127.0.0.1', {port}))"
                ran = subprocess.run([sys.executable, "-I", "-S", "-c", code], capture_output=True)
                self.server.due.put({"id": str(port), "say": ran.stderr.decode() or "connected"})
            self.server.due.put({"end": "completed"})
        elif events == "exit":
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(7)
        elif self.path.startswith("/streamed"):
            self._begin(200, "text/event-stream")
            for data in events:
                self._event(data)
        elif self._begin(204, "text/plain"):
            for data in events:
                self.server.due.put(data)

    def _event(self, data, fields=""):
        lines = "".join(f"data: {line}\r\n" for line in json.dumps(data, indent=1).splitlines())
        self.wfile.write(f": a comment\r\n\r\n{fields}{lines}\r\n".encode())

    def _begin(self, status, kind):
        if self.server.secret and self.headers["authorization"] != f"Bearer {self.server.secret}":
            status = 401
        self.send_response(status)
        self.send_header("content-type", kind)
        self.end_headers()
        return status < 300

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = Server(port=int(os.environ.get("PORT", 0)), secret=os.environ.get("SECRET"))
    print(f"listening on {server.url}", flush=True)
    server.serve_forever()
