"""The requests of an editor. An ACP session is a session of the host, under the same id."""

import importlib.metadata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import acp
from acp import schema

import meshkit as mk
from meshkit.client import Client, NotFound
from meshkit.wire import OriginHint, Project
from meshkit_plugins._teams import find_project, messages_after, open_projects, open_session
from meshkit_plugins.acp._prompt import Prompt
from meshkit_plugins.acp._updates import replayed

_INVALID_PARAMS, _INTERNAL_ERROR, _NOT_FOUND = -32602, -32603, -32002


class TeamAgent:
    """The SDK answers "method not found" for whatever is not here."""

    def __init__(self, client: Client, project: str | None, agents: Sequence[str]) -> None:
        self._client = client
        self._project = project
        self._agents = agents
        self._origin = OriginHint(surface="editor", client="acp")
        self._prompts: dict[str, Prompt] = {}

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def initialize(
        self, client_info: schema.Implementation | None = None, **_: Any
    ) -> schema.InitializeResponse:
        if client_info:
            self._origin = OriginHint(
                surface="editor",
                client=_label(client_info.name, 200) or "acp",
                client_version=_label(client_info.version, 100) or None,
            )
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
            ),
            agent_info=schema.Implementation(
                name="meshkit", version=importlib.metadata.version("meshkit")
            ),
        )

    async def new_session(self, cwd: str, **_: Any) -> schema.NewSessionResponse:
        title = f"{self._origin.client} {datetime.now():%Y-%m-%d %H:%M:%S}"
        with _as_request_errors():
            project = await self._project_for(cwd)
            session_id = await open_session(
                self._client, project, self._agents, title=title, origin=self._origin, cwd=cwd
            )
        return schema.NewSessionResponse(session_id=session_id)

    async def load_session(self, session_id: str, **_: Any) -> schema.LoadSessionResponse:
        with _as_request_errors():
            for message in await messages_after(self._client, session_id, 0):
                await self._editor.session_update(session_id, replayed(message))
        return schema.LoadSessionResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        if session_id in self._prompts:
            raise acp.RequestError(_INVALID_PARAMS, "a prompt is running; wait, or cancel it")
        running = self._prompts[session_id] = Prompt(self._client, self._editor, session_id)
        try:
            with _as_request_errors():
                await running.run("\n".join(map(_as_text, prompt)))
        finally:
            del self._prompts[session_id]
        return schema.PromptResponse(stop_reason="cancelled" if running.cancelled else "end_turn")

    async def cancel(self, session_id: str, **_: Any) -> None:
        if running := self._prompts.get(session_id):
            running.cancel()

    async def _project_for(self, cwd: str) -> Project:
        if self._project:
            return await find_project(self._client, self._project)
        if "\0" in cwd or not Path(cwd).is_absolute():
            raise mk.InvalidOption("cwd must be an absolute path")
        projects, here = await open_projects(self._client), Path(cwd).resolve()
        for folder in (here, *here.parents):
            if found := [p for p in projects if p.cwd and Path(p.cwd).resolve() == folder]:
                projects = found
                break
        if len(projects) != 1:
            raise mk.InvalidOption(
                f"{'several projects fit' if projects else 'no project fits'} {cwd}; "
                "name one with `meshkit acp --project NAME`"
            )
        return projects[0]


def _label(text: str, limit: int) -> str:
    return "".join(filter(str.isprintable, text[:limit]))


def _as_text(block: Any) -> str:
    match block:
        case schema.TextContentBlock(text=text):
            return text
        case schema.ResourceContentBlock(uri=uri):
            return uri
        case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as file):
            return f"{file.uri}:\n{file.text}"
    raise mk.InvalidOption("a prompt may hold only text, links and text files")


@contextmanager
def _as_request_errors() -> Iterator[None]:
    try:
        yield
    except* mk.MeshkitError as group:
        error: BaseException = group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        codes = {NotFound: _NOT_FOUND, mk.InvalidOption: _INVALID_PARAMS}
        raise acp.RequestError(codes.get(type(error), _INTERNAL_ERROR), str(error)) from None
