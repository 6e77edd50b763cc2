"""The base classes of drivers, which translate between controls and a provider's frames."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from meshkit._base.errors import AdapterBroken, MeshkitError, ProviderRejected, Unsupported
from meshkit._schema.effects import Reply, Request, Serving, Spawn, Steps, Write
from meshkit._schema.images import Image
from meshkit._schema.offers import Mode
from meshkit._schema.parts import Json

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

CONTROLS = {
    "steer": "steer",
    "interrupt": "interrupt",
    "resize": "resize",
    "keys": "press",
    "models": "list_models",
    "commands": "list_commands",
    "configure": "reconfigure",
    "compact": "compact",
}
"""Each control, and the method with which a driver offers it."""


class Driver:
    """Speaks one provider's protocol, and does no I/O: each method yields effects.

    Only `send` is required. A control is offered if its method is overridden. Raise one of
    meshkit's errors to refuse a control or fail the start.
    """

    def __init__(self, launch: "Launch") -> None:
        self.launch = launch

    def start(self) -> Steps:
        """Spawn the program and shake hands. The agent is ready when this returns."""
        yield Spawn([*self.launch.command, *self.launch.args])

    def send(self, text: str) -> Steps:
        """Begin a turn. Called only when none is running."""
        raise Unsupported(f"the driver of {self.launch.provider} has no send method")

    def send_with_images(self, text: str, images: Sequence[Image]) -> Steps:
        """Begin a turn whose prompt has pictures."""
        raise Unsupported(f"{self.launch.provider} doesn't support images")

    def steer(self, turn: str, text: str) -> Steps:
        """Add input to the running turn."""
        raise NotImplementedError

    def interrupt(self, turn: str) -> Steps:
        """Ask the provider to end the running turn. Its open approvals are then cancelled."""
        raise NotImplementedError

    def resize(self, columns: int, rows: int) -> Steps:
        """Change the terminal's size."""
        raise NotImplementedError

    def press(self, keys: str) -> Steps:
        """Type keys on the terminal exactly as given, whether or not a turn is running."""
        raise NotImplementedError

    def list_models(self) -> Steps:
        """Return a list of each `Model` that the provider can use."""
        raise NotImplementedError

    def list_commands(self) -> Steps:
        """Return a list of each `Command` that a prompt can run."""
        raise NotImplementedError

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: Mode | None = None,
    ) -> Steps:
        """Apply the settings that aren't None to later turns. Called only when none is running.

        It is given only those that are among the provider's features. Change no file of the user's.
        """
        raise NotImplementedError

    def compact(self) -> Steps:
        """Begin a turn that compacts the conversation. Called only when none is running."""
        raise NotImplementedError

    def replay(self) -> Steps:
        """Runs in place of `start` to read history through the protocol, in a process of its own.

        Make the provider repeat the conversation `launch.resume`, and return when it has.
        """
        raise NotImplementedError

    def receive(self, frame: Json) -> Steps | None:
        """React to one frame. Each frame gets its own generator, so a wait blocks no other."""
        return None

    def background_work(self) -> Sequence[str]:
        """Name what the provider runs outside a turn. Stopping the agent reports these as ended."""
        return ()

    def has_background_work(self) -> bool:
        """Whether the provider works on outside a turn, as a background subagent does.

        Meanwhile the agent isn't idle, and a prompt's turn may take any time to start.
        """
        return bool(self.background_work())

    def exited(self, exit_code: int | None) -> Steps | None:
        """React to the program ending by itself. A turn still open afterwards ends as an error."""
        return None


def overrides(driver: Driver, method: str) -> bool:
    return getattr(type(driver), method) is not getattr(Driver, method)


def blame(driver: Driver, method: str, exc: Exception) -> MeshkitError:
    """What a caller is told when a driver's method raises."""
    if isinstance(exc, MeshkitError):
        return exc
    provider = driver.launch.provider
    error = AdapterBroken(f"the {provider} driver's {method} raised {type(exc).__name__}: {exc}")
    error.__cause__ = exc
    return error


class JsonRpcDriver(Driver):
    """A driver for JSON-RPC. Every request from the provider gets exactly one reply."""

    envelope: ClassVar[Mapping[str, Any]] = {"jsonrpc": "2.0"}

    def __init__(self, launch: "Launch") -> None:
        super().__init__(launch)
        self._ids = itertools.count(1)

    def call(self, method: str, /, **params: Any) -> Request:
        """Make a request, to yield for its result. An error reply raises `ProviderRejected`."""
        key = next(self._ids)
        return Request(key, {**self.envelope, "id": key, "method": method, "params": params})

    def notify(self, method: str, /, **params: Any) -> Write:
        """Make a notification, to yield."""
        return Write({**self.envelope, "method": method, **({"params": params} if params else {})})

    def on_notification(self, method: str, params: Json) -> Steps | None:
        """React to a notification from the provider."""
        return None

    def on_request(self, method: str, params: Json) -> Steps | None:
        """Answer a request from the provider with what the generator returns.

        None means that the method is unknown.
        `Withdraw(<the request's id>)` closes an approval that was asked for here.
        """
        return None

    def receive(self, frame: Json) -> Steps | None:
        if "method" not in frame:
            return self._settle(frame)
        if "id" in frame:
            return self._serve(frame)
        return self.on_notification(frame["method"], frame.get("params") or {})

    def _settle(self, frame: Json) -> Steps:
        match frame:
            case {"id": key, "error": dict(error)}:
                message = str(error.get("message") or "the request was refused")
                refusal = ProviderRejected(message, code=error.get("code"), data=error.get("data"))
                yield Reply(key, error=refusal)
            case {"id": key, "error": error} if error is not None:
                yield Reply(key, error=str(error))
            case {"id": key}:
                yield Reply(key, frame.get("result"))

    def _serve(self, frame: Json) -> Steps:
        reply = {**self.envelope, "id": frame["id"]}
        yield Serving(frame["id"])
        try:
            steps = self.on_request(frame["method"], frame.get("params") or {})
            result = None if steps is None else (yield from steps)
        except Exception:
            yield Write(reply | {"error": {"code": -32603, "message": "Internal error"}})
            raise
        if result is None:
            yield Write(reply | {"error": {"code": -32601, "message": "Method not found"}})
        else:
            yield Write(reply | {"result": result})
