"""Controls into JSON-RPC requests. A driver does no I/O: it yields what should happen."""

from collections.abc import Sequence

import meshkit as mk
from meshkit_adapters.demo._history import not_found
from meshkit_adapters.demo._program.wire import (
    HARMLESS_TOOLS,
    NO_SUCH_CONVERSATION,
    NO_SUCH_TURN,
    PRICED_MODEL,
)
from meshkit_adapters.demo._projector import turn_boundary, usage

_TURN_PROGRESS = frozenset({"turn/started", "tool/called", "turn/ended"})


class DemoDriver(mk.JsonRpcDriver):
    """Overriding a method such as `steer` or `compact` is what offers it to the user."""

    def __init__(self, launch: mk.Launch) -> None:
        super().__init__(launch)
        self._background_subagents = 0

    def start(self) -> mk.Steps:
        launch = self.launch
        if any(server.url for server in launch.mcp_servers.values()):
            raise mk.Unsupported("demo doesn't support MCP servers by url; give a command")
        yield mk.Spawn([*launch.command, *launch.args])
        try:
            # These go over the pipe, since any user of the machine can read a command line.
            opened = yield self.call(
                "open",
                resume=launch.resume,
                fork=launch.fork,
                gate=launch.gate,
                model=launch.model,
                instructions=launch.instructions,
                output_schema=launch.output_schema,
                mcp_servers={name: s.model_dump() for name, s in launch.mcp_servers.items()},
            )
        except mk.ProviderRejected as refusal:
            if refusal.code == NO_SUCH_CONVERSATION:
                raise not_found(launch.resume or "") from refusal
            raise
        yield _in_use(launch.model or "demo")
        if launch.reasoning_effort or launch.mode == "plan":
            yield from self.reconfigure(reasoning_effort=launch.reasoning_effort, mode=launch.mode)
        yield mk.ConversationOpened(opened["conversation"])

    def send(self, text: str) -> mk.Steps:
        yield self.call("prompt", text=text, images=[])

    def send_with_images(self, text: str, images: Sequence[mk.Image]) -> mk.Steps:
        pictures = [{"type": image.media_type, "data": image.base64} for image in images]
        yield self.call("prompt", text=text, images=pictures)

    def steer(self, turn: str, text: str) -> mk.Steps:
        try:
            yield self.call("steer", turn=turn, text=text)
        except mk.ProviderRejected as refusal:
            if refusal.code == NO_SUCH_TURN:
                raise mk.NoActiveTurn("the turn ended first; send a prompt instead") from refusal
            raise

    def interrupt(self, turn: str) -> mk.Steps:
        yield self.notify("interrupt", turn=turn)

    def compact(self) -> mk.Steps:
        return self.send("/compact")

    def list_models(self) -> mk.Steps:
        offer = yield self.call("describe")
        efforts = tuple(offer["efforts"])
        return [mk.Model(name, label, efforts) for name, label in offer["models"].items()]

    def list_commands(self) -> mk.Steps:
        offer = yield self.call("describe")
        return [mk.Command(*command) for command in offer["commands"].items()]

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: mk.Mode | None = None,
    ) -> mk.Steps:
        settings = {"model": model, "effort": reasoning_effort, "mode": mode}
        try:
            yield self.call("configure", **settings, trusted=sorted(self.launch.preapproved_names))
        except mk.ProviderRejected as refusal:
            raise mk.InvalidOption(str(refusal)) from refusal
        if model:
            yield _in_use(model)

    def has_background_work(self) -> bool:
        return self._background_subagents > 0

    def on_notification(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "background":
            self._background_subagents += params["change"]
        # This runs for every streamed word, so it makes a generator only when it has to.
        return self._follow_turn(method, params) if method in _TURN_PROGRESS else None

    def on_request(self, method: str, params: mk.Json) -> mk.Steps | None:
        if method == "form":
            return mk.ask_form(params["message"], params["schema"])
        serve = {"approve": self._approve, "ask": self._ask}.get(method)
        return serve(params) if serve else None

    def _follow_turn(self, method: str, params: mk.Json) -> mk.Steps:
        if context := params.get("context"):
            yield mk.ContextUse(context["used"], context["size"])
        if method == "tool/called" and (spent := usage(params)):
            yield mk.Spending(spent, params["model"])
        yield from turn_boundary(method, params)

    def _ask(self, params: mk.Json) -> mk.Steps:
        options = tuple(map(mk.QuestionOption, params["options"]))
        question = mk.AgentQuestion(params["text"], options=options, secret=params["secret"])
        (chosen,) = yield mk.AskQuestions([question])
        return {"answer": chosen and chosen[0]}

    def _approve(self, params: mk.Json) -> mk.Steps:
        # Only this generator waits for the answer. Other frames go on arriving.
        answer = yield mk.AskApproval(
            params["call"],
            params["summary"],
            params["tool"],
            outlives_turn=params["background"],
            writes=params["tool"] not in HARMLESS_TOOLS,
            routine=params["routine"],
        )
        return {"allowed": answer == "allow", "reason": answer.reason}


def _in_use(model: str) -> mk.ModelInUse:
    return mk.ModelInUse(model, priced=model == PRICED_MODEL)
