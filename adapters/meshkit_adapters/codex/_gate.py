"""The hook that holds every tool call: how Codex is given it, and how its questions are answered.

Codex's own approvals can't be relied on, since a rule or a setting of the user's skips them. So a
call that may write is decided here, before Codex looks at it. Codex then applies the user's
denials, and its own question about that same call is passed without asking again.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

import meshkit as mk
from meshkit_adapters._shell import only_reads
from meshkit_adapters.codex import _patches
from meshkit_adapters.codex._bare_calls import denial
from meshkit_adapters.codex._calls import tool_call
from meshkit_adapters.codex._home import has_rules
from meshkit_adapters.codex._live import Live, Thread
from meshkit_adapters.codex._plans import PLANNING
from meshkit_adapters.codex._requests import NO_ANSWER, tell

_A_YEAR = 365 * 24 * 3600
# The hook's name for a tool is its namespace and its own name, with nothing between them.
_CHANGES_NOTHING = re.compile(
    r"(?:collaboration|multi_agent_v1|clock|goals|message_user|web)?_*("
    r"view_image|list_mcp_resources|list_mcp_resource_templates|read_mcp_resource|tool_search"
    r"|(?:spawn|wait|close|resume|interrupt)_agent|list_agents|list_agent_models|followup_task"
    r"|send_input|send_message|send_(?:user_message|message_to_user)_async"
    r"|request_user_input(?:_async)?|request_permissions|update_plan|(?:create|get|update)_goal"
    r"|curr_time|sleep|wait|web_search|(?<=web)run)"
)
_NOT_IN_NAMES = re.compile(r"\W", re.ASCII)
_BY_FLAGS = "sessionFlags"


class Gatekeeper:
    """Installs the hook in one run of Codex, and answers it."""

    def __init__(self, launch: mk.Launch, live: Live) -> None:
        self.gate = mk.Gate(launch.scratch)
        self.planning = False
        """Whether to deny all that may write. Codex's plan mode only asks the model not to."""
        self._launch = launch
        self._live = live
        self._codex_asks_about_patches = False
        self._has_rules = has_rules(launch)

    @property
    def flags(self) -> list[str]:
        """The app server's flags that define the hook. It stays idle until a thread trusts it."""
        command = json.dumps(self.gate.command, ensure_ascii=False)
        hook = f'{{type="command",command={command},timeout={_A_YEAR},onFailure="block"}}'
        return ["-c", "features.hooks=true", "-c", f"hooks.PreToolUse=[{{hooks=[{hook}]}}]"]

    def thread_config(self, call: Callable[..., mk.Request]) -> mk.Steps:
        """Return the settings that put the hook in force for a thread, and change no other."""
        if (hooks := (yield from self._list(call))) is None:
            return {}
        ours = self._find(hooks)
        states = {ours["key"]: {"enabled": True, "trusted_hash": ours["currentHash"]}}
        others = [hook for hook in hooks if hook is not ours]
        if others and _turned_off((yield call("config/read", includeLayers=True, cwd=self._cwd))):
            states |= {hook["key"]: {"enabled": False} for hook in others}
        # What is typed into a terminal passes neither the hook nor an approval.
        return {"hooks.state": states, "features.unified_exec_tty": False}

    def confirm(self, call: Callable[..., mk.Request]) -> mk.Steps:
        """Raise unless the open thread runs the hook. Codex skips one without a word."""
        if (hooks := (yield from self._list(call, threadId=self._live.main))) is None:
            return
        ours = self._find(hooks)
        if not (ours["enabled"] and ours["trustStatus"] == "trusted"):
            raise _not_loaded("it doesn't trust it")
        answers = any(hook["eventName"] == "permissionRequest" for hook in hooks)
        self._codex_asks_about_patches = not answers

    def answer(self, question: mk.Json, call: Callable[..., mk.Request]) -> mk.Steps:
        """Decide one question of the hook's, and return the reply."""
        name, thread_id = question.get("tool_use_id"), question.get("agent_id") or self._live.main
        if not (name and isinstance(name, str) and isinstance(thread_id, str)):
            return {"decision": "deny", "reason": "The question names no call."}
        thread = self._live.thread(thread_id)
        if name in thread.held:
            # A command can ask too. Its question must not lend its words to the real call.
            return {"decision": "deny", "reason": "This call was asked about before."}
        thread.held.add(name)
        tool, arguments, harmless = self._describe(question)
        turn, shown = thread.turn, tool_call(name, tool, arguments, None, thread.parent)
        if tool == "shell":
            self._place(shown, thread.bare.folder_of(name))
        answer = yield from self._decide(thread, shown, harmless=harmless)
        if answer == "allow" and tool == "request_user_input_async":
            answer = yield from _put_questions(thread_id, arguments, call)
        if answer == "deny":
            thread.expected.pop(name, None)
            thread.bare.shown.add(name)
            yield shown
            yield mk.ToolResult(name, answer.reason, "declined")
        elif answer == "cancel" and turn and turn is thread.turn:
            yield call("turn/interrupt", threadId=thread_id, turnId=turn["id"])
        return {"decision": answer, "reason": denial(shown, answer.reason)}

    def _place(self, command: mk.ToolCall, folder: str | None) -> None:
        """Give a command its folder, which the hook isn't told.

        If a guess is wrong, Codex asks again. A rule can skip that, so with rules there is none.
        """
        command.cwd = folder or (None if self._has_rules else self._cwd)
        if command.cwd is None and not all(path.startswith("/") for path in command.paths or ()):
            command.paths = []

    def _decide(self, thread: Thread, shown: mk.ToolCall, *, harmless: bool) -> mk.Steps:
        name, tool = shown.id, str(shown.name)
        writes = not (harmless or (shown.command and only_reads(shown.command)))
        if self.planning and writes and tool not in self._launch.preapproved_names:
            return mk.Answer("deny", PLANNING)
        # Codex's own question about a patch has the whole diff, and no rule skips it.
        asked_later = tool == "apply_patch" and self._codex_asks_about_patches
        if asked_later or (harmless and not self._launch.gate):
            return mk.Answer("allow")
        yield shown
        thread.undecided[name] = shown
        answer = yield mk.AskApproval(
            name,
            _summary(tool, shown.input),
            tool,
            shown.input,
            outlives_turn=thread.parent is not None,
            writes=writes,
            routine=harmless,
        )
        if answer != "cancel":
            thread.undecided.pop(name, None)
        if answer == "allow":
            refused = mk.ToolResult(name, "Codex didn't run the call.", "failed")
            thread.expected[name] = mk.ToolResult(name) if harmless else refused
            thread.allowed[name] = replace(shown, cwd=shown.cwd or self._cwd)
        return answer

    @property
    def _cwd(self) -> str:
        return str(self._launch.cwd)

    def _list(self, call: Callable[..., mk.Request], **scope: object) -> mk.Steps:
        """Return the hooks, or None while a recording is played that was made without the gate."""
        try:
            listed = yield call("hooks/list", **scope)
        except mk.ProviderRejected as exc:
            if exc.code == "not-recorded":
                return None
            raise _not_loaded(str(exc)) from exc
        for problem in (error for entry in listed["data"] for error in entry.get("errors") or ()):
            raise _not_loaded(problem["message"])
        return [hook for entry in listed["data"] for hook in entry["hooks"]]

    def _find(self, hooks: list[mk.Json]) -> mk.Json:
        for hook in hooks:
            if (hook.get("source"), hook.get("command")) == (_BY_FLAGS, self.gate.command):
                return hook
        raise _not_loaded("it doesn't list it")

    def _describe(self, question: mk.Json) -> tuple[str, object, bool]:
        """Return the tool's name and input as its item will have them, and if it is harmless."""
        tool, arguments = str(question.get("tool_name")), question.get("tool_input")
        match tool, arguments:
            case "Bash", {"command": str(text)}:
                # Only Codex's own question tells in which folder such a patch is applied.
                patch = _patches.in_command(text) if self._codex_asks_about_patches else None
                if patch is None:
                    return "shell", {"command": text}, False
                return "apply_patch", {"patch": patch}, False
            case "apply_patch", {"command": patch}:
                return tool, {"patch": patch}, False
        if found := _CHANGES_NOTHING.fullmatch(tool):
            return "web_search" if found[1] == "run" else found[1], arguments, True
        return self._mcp_name(tool), arguments, False

    def _mcp_name(self, tool: str) -> str:
        """Undo Codex's spelling of the launch's own servers and tools, where `-` becomes `_`."""
        for name in self._launch.preapproved_names:
            if _NOT_IN_NAMES.sub("_", name) == tool:
                return name
        for server in self._launch.mcp_servers:
            if tool.startswith(prefix := _NOT_IN_NAMES.sub("_", f"mcp__{server}__")):
                return f"mcp__{server}__{tool.removeprefix(prefix)}"
        return tool


def _put_questions(thread: str, arguments: Any, call: Callable[..., mk.Request]) -> mk.Steps:
    """Get the answers to questions that Codex wouldn't wait for, and add them to the thread."""
    try:
        questions = [
            mk.AgentQuestion(
                str(each["title"]),
                options=tuple(mk.QuestionOption(str(label)) for label in each.get("options") or ()),
                free_text=True,
            )
            for each in arguments["questions"]
        ]
    except (AttributeError, LookupError, TypeError):
        return mk.Answer("allow")  # Codex tells the model what is wrong with them.
    answers = yield mk.AskQuestions(questions)
    given = {each.text: said[0] for each, said in zip(questions, answers, strict=True) if said}
    if not given:
        return mk.Answer("deny", NO_ANSWER)
    yield tell(call, thread, f"The user answered: {json.dumps(given, ensure_ascii=False)}")
    return mk.Answer("allow")


def _summary(tool: str, arguments: object) -> str:
    match tool, arguments:
        case ("shell", {"command": str(text)}) | ("apply_patch", {"patch": str(text)}):
            return text
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"


def _turned_off(config: mk.Json) -> bool:
    """Return whether hooks would be off but for our flag. The strongest layer comes first."""
    for layer in config.get("layers") or ():
        if layer["name"]["type"] != _BY_FLAGS and not layer.get("disabledReason"):
            features = layer["config"].get("features") or {}
            if (on := features.get("hooks", features.get("codex_hooks"))) is not None:
                return not on
    return False


def _not_loaded(cause: str) -> mk.LaunchError:
    return mk.LaunchError(
        f"Codex won't run the hook by which meshkit holds its tool calls ({cause}); update Codex, "
        "and remove any of `args` or of its managed settings that turns hooks off or replaces them"
    )
