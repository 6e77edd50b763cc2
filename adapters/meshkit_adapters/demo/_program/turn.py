"""One turn, on a thread of its own so that steers and interrupts are heard meanwhile."""

import base64
import json
import threading
from collections import deque

from .conversation import Conversation
from .tools import Failure, Interruption
from .wire import NO_SUCH_TURN, Json, Refusal, new_id
from .worker import Worker


class Turn:
    def __init__(self, conversation: Conversation, prompt: str, images: list[Json]) -> None:
        self.id = new_id("turn")
        self.interruption = Interruption()
        self._conversation = conversation
        self._worker = Worker(conversation, self.interruption)
        self._steers: deque[str] = deque()
        self._ended = False
        conversation.publish("turn/started", id=self.id)
        self._steps = deque(self._worker.hear(prompt))
        for image in images:
            self._worker.image_sizes.append(len(base64.b64decode(image["data"])))
            self._worker.publish("notice", text=f"Received an image ({image['type']}).")
        threading.Thread(target=self._run, daemon=True).start()

    def steer(self, text: str) -> None:
        """It is heard when the current step is over, and takes the place of the steps left."""
        with self._conversation.wire.lock:
            if self._ended:
                raise Refusal(NO_SUCH_TURN, "the turn has ended")
            self._steers.append(text)

    def _run(self) -> None:
        ending: Json = {"outcome": "completed"}
        try:
            while self._has_work():
                self._worker.perform(*self._steps.popleft())
            ending["output"] = self._output()
        except Failure as failure:
            ending = {"outcome": "error", "error": str(failure), **failure.details}
        except Exception as exc:  # Whatever went wrong, the turn has to end.
            ending = {"outcome": "error", "error": str(exc)}
        if self.interruption.is_set():
            ending = {"outcome": "aborted"}
        self._steps.clear()
        with self._conversation.wire.lock:
            self._hear_steers()
            self._ended = True
            ending |= self._worker.count_reply()
            self._conversation.publish("turn/ended", id=self.id, **ending)

    def _has_work(self) -> bool:
        # Under the lock, so that a steer is either refused or heard.
        with self._conversation.wire.lock:
            self._hear_steers()
            self._ended = self.interruption.is_set() or not self._steps
            return not self._ended

    def _hear_steers(self) -> None:
        if self._steers:
            self._steps.clear()
        while self._steers:
            self._steps += self._worker.hear(self._steers.popleft())

    def _output(self) -> object:
        if self._conversation.output_schema is None:
            return None
        try:
            return json.loads(self._worker.last_message)
        except ValueError:
            return None
