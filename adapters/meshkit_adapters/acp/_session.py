"""Opening an ACP session, and choosing its model, effort and mode."""

import secrets
import shlex
from typing import Any

import meshkit as mk

from . import _wire
from ._naming import program_name
from ._projector import AcpProjector
from ._settings import Category, Setting, asking_mode, is_plan, settings_in

_VERSION = 1
_CONFIG = "MESHKIT_ACP_CONFIG"
_NEWER_UPDATES: mk.Json = {
    "plan": {},
    "session": {
        "compaction": {},
        "configOptions": {"boolean": {}},
        "notices": {},
        "tokenUsage": {},
    },
}
_SIGN_IN_REQUIRED = -32000
_UNKNOWN_METHOD = -32601
# An agent lists its commands soon after the session opens, or never.
_WAITS_BEFORE_A_PROMPT = (0.05, 0.2, 0.75)
_WAITS_FOR_THE_LIST = (*_WAITS_BEFORE_A_PROMPT, 1, 1, 2, 5)


class AcpSession(mk.JsonRpcDriver):
    """All of `AcpDriver` that happens outside a turn."""

    def __init__(self, launch: mk.Launch, projector: AcpProjector) -> None:
        super().__init__(launch)
        self.projector = projector
        self.session = ""
        self.capabilities: mk.Json = {}
        """The agent's answer to `initialize`."""
        self._commands: dict[str, mk.Command] | None = None
        self._settings: dict[str, Setting] = {}
        self._usual_mode = "default"
        self._sign_ins: list[mk.Json] = []
        self._name = program_name(launch.command) if launch.provider == "acp" else launch.provider

    def spawn(self) -> mk.Spawn:
        """Return how to start the program."""
        return mk.Spawn([*self.launch.command, *self.launch.args])

    def configure(self, opened: mk.Json) -> mk.Steps:
        """Set up the session, given the agent's answer to opening it. This chooses the model."""
        if self.launch.model is not None:
            yield from self._choose("model", self.launch.model)

    def model_id(self, value: str) -> str:
        """Return what `model=` calls the model that the agent lists with this value."""
        return value

    def vendor_model(self, value: str) -> str | None:
        """Return the vendor's own id of that model, if it stands for just one."""
        return self.model_id(value)

    def ask(self, method: str, /, **params: Any) -> mk.Request:
        """Make a request about this session, to yield for its result."""
        return self.call(method, sessionId=self.session, **params)

    def start(self) -> mk.Steps:
        try:
            yield from self._initialize()
            opened = yield from (self._reopen() if self.launch.resume else self._create())
            yield mk.ConversationOpened(self.session)
            self._note_settings(opened := opened if isinstance(opened, dict) else {})
            if (modes := self._settings.get("mode")) and (asking := asking_mode(modes)):
                yield from self._choose("mode", asking)
            yield from self.configure(opened)
            yield from self._apply_config()
            planning = self.launch.mode == "plan"
            yield from self.reconfigure(
                reasoning_effort=self._initial_effort(), mode="plan" if planning else None
            )
        except mk.ProviderRejected as error:
            raise self._explain(error) from error

    def replay(self) -> mk.Steps:
        projector = self.projector
        try:
            yield from self._initialize()
            if not self.capabilities.get("loadSession"):
                raise self._unsupported("history")
            projector._replay = "shown"
            yield from self._load("session/load")
        except mk.ProviderRejected as error:
            raise self._explain(error) from error
        if not projector._prompts:
            raise self._unsupported("history")

    def list_models(self) -> mk.Steps:
        """An agent lists the efforts of only the model that is in use."""
        yield from ()
        models, effort = self._setting("model"), self._settings.get("thought_level")
        efforts = {models.current: tuple(effort.labels) if effort else ()}
        return [
            mk.Model(self.model_id(value), label, efforts.get(value, ()))
            for value, label in models.labels.items()
        ]

    def list_commands(self) -> mk.Steps:
        return list((yield from self._listed_commands(_WAITS_FOR_THE_LIST)).values())

    def reconfigure(
        self,
        *,
        model: str | None = None,
        reasoning_effort: str | None = None,
        mode: mk.Mode | None = None,
    ) -> mk.Steps:
        if model is not None:
            yield from self._choose("model", model)
        if reasoning_effort is not None:
            if reasoning_effort not in (levels := self._setting("thought_level").labels):
                raise mk.InvalidOption(
                    f"{self._name} has no reasoning effort {reasoning_effort!r} for this "
                    f"model; choose from {', '.join(levels)}"
                )
            yield from self._choose("thought_level", reasoning_effort)
        if mode is not None and mode != self.projector.mode:
            if (plan := next(filter(is_plan, self._setting("mode").labels), None)) is None:
                raise self._unsupported("mode")
            yield from self._choose("mode", plan if mode == "plan" else self._usual_mode)
            yield from self.projector.changed_mode(mode)
        if (chosen := self._settings.get("model")) and chosen.current:
            self.projector.model = self.vendor_model(chosen.current)
            if self.projector.model:
                yield mk.ModelInUse(self.projector.model)

    def receive(self, frame: mk.Json) -> mk.Steps | None:
        if frame.get("method") != "session/update" or "id" in frame:
            return super().receive(frame)
        match frame:
            case {"params": {"update": {"sessionUpdate": "agent_message_chunk"}}}:
                pass
            case {"params": {"update": {"availableCommands": list(commands)}}}:
                self._commands = _wire.commands(commands)
            case {"params": {"update": {"configOptions": list()} as update}}:
                self._note_settings(update)
            case {
                "params": {"update": {"sessionUpdate": "usage_update" | "token_usage"} as update}
            }:
                return self._note_usage(update)
        return None

    def _initial_effort(self) -> str | None:
        return self.launch.reasoning_effort

    def _apply_config(self) -> mk.Steps:
        """Set the agent's own options, which the user gives as `ID=VALUE,ID=VALUE`."""
        for pair in filter(str.strip, self.launch.env.get(_CONFIG, "").split(",")):
            name, _, value = (part.strip() for part in pair.partition("="))
            key = "mode" if name == "mode" else f"#{name}"
            if key not in self._settings:
                known = {k.removeprefix("#") for k in self._settings if k[:1] == "#" or k == "mode"}
                raise mk.InvalidOption(
                    f"{_CONFIG}: {self._name} has no option {name!r}; "
                    f"it has {', '.join(sorted(known)) or 'none'}"
                )
            if value not in (values := self._settings[key].labels):
                raise mk.InvalidOption(
                    f"{_CONFIG}: {name} can't be {value!r}; choose from {', '.join(values)}"
                )
            yield from self._choose(key, value)

    def _note_usage(self, update: mk.Json) -> mk.Steps:
        used, size = (n if type(n) is int else None for n in map(update.get, ("used", "size")))
        yield mk.ContextUse(used, size)

    def _note_settings(self, answer: mk.Json) -> None:
        if "configOptions" in answer:
            self._settings.pop("thought_level", None)  # The model may have changed to one without.
        self._settings |= settings_in(answer)
        if (mode := self._settings.get("mode")) and mode.current and not is_plan(mode.current):
            self._usual_mode = mode.current

    def _setting(self, category: Category | str) -> Setting:
        if category not in self._settings:
            raise self._unsupported("reasoning_effort" if category == "thought_level" else category)
        return self._settings[category]

    def _choose(self, category: Category | str, value: str) -> mk.Steps:
        setting = self._setting(category)
        try:
            answer = yield self.ask(setting.method, **setting.params(value))
        except mk.ProviderRejected as error:
            raise self._explain(error) from error
        setting.current = value
        self._note_settings(answer if isinstance(answer, dict) else {})

    def _has_command(self, name: str) -> mk.Steps:
        return name in (yield from self._listed_commands(_WAITS_BEFORE_A_PROMPT))

    def _listed_commands(self, waits: tuple[float, ...]) -> mk.Steps:
        for seconds in waits:
            if self._commands is None:
                yield mk.Sleep(seconds)
        return self._commands or {}

    def _initialize(self) -> mk.Steps:
        yield self.spawn()
        # With no file or terminal service, all that the agent does stays inside its sandbox.
        services = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
        agent = yield self.call(
            "initialize",
            protocolVersion=_VERSION,
            clientCapabilities=services | {"elicitation": {"form": {}}} | self._wanted_updates(),
            clientInfo={"name": "meshkit", "version": "1"},
            **self._handshake_extras(),
        )
        if not isinstance(agent, dict) or agent.get("protocolVersion", _VERSION) != _VERSION:
            raise mk.ProviderRejected(f"it doesn't speak version {_VERSION} of ACP")
        self.capabilities = agent.get("agentCapabilities") or {}
        self._sign_ins = [each for each in agent.get("authMethods") or () if isinstance(each, dict)]

    def _wanted_updates(self) -> mk.Json:
        return _NEWER_UPDATES

    def _open(self, method: str, **params: Any) -> mk.Steps:
        """Open the session. Some agents take a key in the environment only once they are told."""
        try:
            return (yield self.call(method, **params, **self._workspace()))
        except mk.ProviderRejected as error:
            keyed = (m for m in self._sign_ins if _wire.has_variables(m, self.launch.env))
            if error.code != _SIGN_IN_REQUIRED or (sign_in := next(keyed, None)) is None:
                raise
        yield self.call("authenticate", methodId=sign_in.get("id"))
        return (yield self.call(method, **params, **self._workspace()))

    def _handshake_extras(self) -> mk.Json:
        return {}

    def _create(self) -> mk.Steps:
        opened = yield from self._open("session/new")
        match opened:
            case {"sessionId": str(session)} if session:
                self.session = self.projector.conversation = session
            case _:
                raise mk.ProviderRejected("its answer to session/new has no sessionId")
        if not self.capabilities.get("loadSession"):
            # Nothing will repeat these ids, and such an agent may name every session alike.
            self.projector._salt = secrets.token_hex(8)
        return opened

    def _reopen(self) -> mk.Steps:
        projector, loads = self.projector, self.capabilities.get("loadSession")
        if not (loads or self._offers("sessionCapabilities", "resume")):
            raise self._unsupported("resume")
        # A replay tells the projector which ids are taken, unless it knows that already. Some
        # agents go on replaying after their answer, so all is hidden until the first prompt.
        projector._replay = "ignored" if projector._prompts else "hidden"
        return (yield from self._load("session/load" if loads else "session/resume"))

    def _load(self, method: str) -> mk.Steps:
        self.session = self.projector.conversation = self.launch.resume or ""
        try:
            return (yield from self._open(method, sessionId=self.session))
        except mk.ProviderRejected as error:
            if error.code == _SIGN_IN_REQUIRED:
                raise
            if error.code == _UNKNOWN_METHOD:
                raise self._unsupported("resume") from error
            raise mk.ConversationNotFound(
                f"{self._name} can't open the conversation {self.session!r} in "
                f"{self.launch.cwd}; check the id and the directory. It said: {_wire.cause(error)}"
            ) from error

    def _workspace(self) -> mk.Json:
        servers = self.launch.mcp_servers
        if any(s.url for s in servers.values()) and not self._offers("mcpCapabilities", "http"):
            raise self._unsupported("mcp_servers with a url")
        workspace: mk.Json = {
            "cwd": self.launch.cwd,
            "mcpServers": [_wire.mcp_server(name, server) for name, server in servers.items()],
        }
        if self.launch.roots and self._offers("sessionCapabilities", "additionalDirectories"):
            workspace["additionalDirectories"] = self.launch.roots
        return workspace

    def _offers(self, group: str, name: str) -> bool:
        """A capability is `true` or an object, which may be empty."""
        return (self.capabilities.get(group) or {}).get(name) not in (None, False)

    def _unsupported(self, what: str) -> mk.Unsupported:
        return mk.Unsupported(f"{self._name} doesn't support {what}")

    def _explain(self, error: mk.ProviderRejected) -> mk.ProviderError:
        if error.__cause__:
            return error  # It has been explained.
        name, cause = self._name, _wire.cause(error)
        # Agents pass the model's HTTP status on as the code, or at the head of the details.
        if error.code in (_SIGN_IN_REQUIRED, 401) or ": 401 " in cause:
            return mk.ProviderSignedOut(
                f"{name} is not signed in ({cause}); {self._sign_in_hint()}"
            )
        return mk.ProviderRejected(f"{name} failed: {cause}", code=error.code, data=error.data)

    def _sign_in_hint(self) -> str:
        if self.launch.provider != "acp":
            return f"run `meshkit login {self.launch.provider}`"
        keys = [name for method in self._sign_ins for name in _wire.variables_of(method)]
        return (
            f"run `meshkit login acp --command {shlex.quote(shlex.join(self.launch.command))}`, "
            f"pass its key with --env {' or '.join(keys) or 'NAME'}, or give the folder of a "
            "sign-in that you have with --root"
        )
