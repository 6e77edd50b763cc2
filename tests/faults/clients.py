"""Clients that work on through any fault, each time on a random host, and note what they see."""

import hashlib
import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import httpx_sse

from tests.faults.site import LEASE

_TIMEOUT = httpx.Timeout(3 * LEASE)
_BACKLOG = 8
"""How many inputs may wait. Without a bound, a slow machine would fall ever further behind."""


class Stopping(Exception):
    pass


def digest(frame):
    return json.loads(frame["data"])["number"], hashlib.sha256(frame["data"].encode()).digest()


class Clients:
    def __init__(self, site, seed):
        self.messages, self.inputs = {}, {}
        """The id that each task was acknowledged under."""
        self.frames = {}
        """By runtime and epoch, the cursor and digest of each raw frame, as it came."""
        self.finished = set()
        self.session_events = []
        self.wants_flood = False
        self._site = site
        self._chance = random.Random(seed)
        self._tasks = (f"task-{n}" for n in itertools.count(1))
        self._naming = threading.Lock()
        self._writers_stop, self._readers_stop = threading.Event(), threading.Event()
        self._pool = ThreadPoolExecutor(64)
        headers = {"authorization": f"Bearer {site.hosts[0].token}"}
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT, verify=False)
        writing = (self._post_messages, self._send_inputs, self._resolve_actions)
        self._writers = [self._start(work) for work in writing]
        self._readers = [self._start(self._read_session), self._start(self._find_runtimes)]

    def raise_failures(self):
        for work in (*self._writers, *self._readers):
            if work.done():
                work.result()

    def stop_writing(self):
        self._writers_stop.set()
        for writer in self._writers:
            writer.result(120)

    def close(self):
        self._writers_stop.set()
        self._readers_stop.set()
        self._pool.shutdown()
        self._http.close()

    def request(self, method, path, body=None, *, key=None, allowed=(), **params):
        """Repeat it, with the same key, until a host gives a definite answer."""
        headers = {"idempotency-key": f"idem_{key.removeprefix('task-'):0>12}"} if key else {}
        while True:
            try:
                reply = self._http.request(
                    method, self._any_host() + path, json=body, params=params, headers=headers
                )
            except httpx.TransportError:
                pass
            else:
                if reply.is_success or reply.status_code in allowed:
                    return reply
                assert reply.status_code == 503, f"{method} {path}: {reply.text}"
            self._pause()

    def _start(self, work, *arguments):
        def run():
            try:
                work(*arguments)
            except Stopping:
                return

        return self._pool.submit(run)

    def _any_host(self):
        return self._chance.choice(self._site.hosts).url

    def _pause(self, seconds=0.1):
        if self._readers_stop.wait(seconds):
            raise Stopping

    def _next_task(self):
        with self._naming:
            return next(self._tasks)

    def _post_messages(self):
        while not self._writers_stop.wait(self._chance.uniform(0.3, 1.2)):
            task = self._next_task()
            reply = self.request(
                "POST", f"{self._site.team.path}/messages", {"text": task}, key=task
            )
            self.messages[task] = reply.json()["messageId"]

    def _send_inputs(self):
        solo, ended = self._site.solo, (409, 429, 502)
        while not self._writers_stop.wait(self._chance.uniform(0.4, 1)):
            recent = self.request("GET", f"{solo.path}/inputs", limit=_BACKLOG, **solo.scope)
            if [one["state"] for one in recent.json()["inputs"]] == ["queued"] * _BACKLOG:
                self.request("POST", f"{solo.path}/resume", allowed=ended, **solo.scope)
                continue
            task = text = self._next_task()
            if self.wants_flood:
                text, self.wants_flood = f"{task} flood", False
            reply = self.request(
                "POST", f"{solo.path}/input", {"input": text}, key=task, allowed=ended, **solo.scope
            )
            if reply.is_success:
                self.inputs[task] = reply.json()["input"]["id"]
            else:
                self.request("POST", f"{solo.path}/resume", allowed=ended, **solo.scope)

    def _resolve_actions(self):
        """A call that a fault cut short holds up its member's next, until somebody has looked."""
        audit = f"{self._site.team.path}/audit"
        finding = {"effect": "applied", "evidence": "the ledger has it"}
        while not self._writers_stop.wait(2):
            for found in self.request("GET", f"{audit}/summary").json()["uncertain"]:
                path = f"{audit}/actions/{found['id']}/resolve"
                self.request("POST", path, finding, allowed=[404])

    @contextmanager
    def _stream(self, path, cursor, **params):
        headers = {"last-event-id": cursor} if cursor else {}
        url = self._any_host() + path
        with httpx_sse.connect_sse(
            self._http, "GET", url, params=params, headers=headers
        ) as source:
            if source.response.status_code == 503:
                raise httpx.ReadError("the host is busy")
            assert source.response.is_success, source.response.read()
            yield (event for event in source.iter_sse() if event.data)

    def _follow(self, path, take, cursor=None, **params):
        """Returns when the host ends the stream. It also moves to another host now and then."""
        while True:
            try:
                with self._stream(path, cursor, **params) as events:
                    for event in events:
                        take(event)
                        cursor = event.id
                        if self._chance.random() < 0.02:
                            break
                    else:
                        return cursor
            except httpx.TransportError:
                self._pause()

    def _read_session(self):
        cursor = None
        while True:
            path = f"{self._site.team.path}/mesh-state/stream"
            cursor = self._follow(path, lambda event: self.session_events.append(event.id), cursor)
            self._pause()

    def _find_runtimes(self):
        known = set()
        while True:
            for found in self.request("GET", "/v1/mesh/session-summaries").json()["sessions"]:
                if found["id"] not in known:
                    known.add(found["id"])
                    self._readers.append(
                        self._start(self._read_raw, found["id"], found["sessionId"])
                    )
            self._pause(1)

    def _read_raw(self, runtime, session):
        """Each epoch in turn, live if it is the latest."""
        path, scope = f"/v1/mesh/sessions/{runtime}", {"transcriptTargetId": session}
        while True:
            now = self.request("GET", f"{path}/connection", **scope).json().get("observationEpoch")
            ended = self.request("GET", f"{path}/epochs", **scope).json()["epochs"]
            for epoch in dict.fromkeys(filter(None, [*ended, now])):
                if epoch not in self.finished:
                    seen = self.frames[path, session, epoch] = []

                    def take(event, seen=seen):
                        seen.append((event.id, *digest(event.json())))

                    self._follow(f"{path}/stream/raw", take, epoch=epoch, **scope)
                    self.finished.add(epoch)
            self._pause(0.3)
