"""The routes through which the pages have text, and a terminal's output, turned into HTML."""

import sys
from subprocess import DEVNULL
from typing import Annotated, Literal

import anyio
import msgspec
from anyio.abc import Process
from anyio.lowlevel import RunVar
from anyio.streams.buffered import BufferedByteReceiveStream
from fastapi import HTTPException
from pydantic import BaseModel, Field

from meshkit.wire import Model
from meshkit_host.plugins import Permission, needs, router

routes = router("/v1/console", "console")
_READ = [needs(Permission.READ_HOST)]
_GONE = (OSError, anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError)
_COMMAND = (sys.executable, "-P", "-m", "meshkit_plugins.console._formatter")


class ConsoleText(BaseModel):
    format: Literal["markdown", "record", "tool-input", "shell", "terminal"]
    text: Annotated[str, Field(max_length=30_000_000)]
    """For `tool-input`, the input as JSON."""
    names: Annotated[list[str], Field(max_length=500)] = []
    """In Markdown, these are marked where they follow an `@`."""


class ConsoleTexts(BaseModel):
    texts: Annotated[list[ConsoleText], Field(max_length=100)]


class ConsoleHtml(BaseModel):
    html: list[str]


class ConsoleOutput(BaseModel):
    id: Annotated[str, Field(max_length=100)]
    """The caller's name for a screen."""
    step: Annotated[int, Field(ge=0, lt=2**53)]
    """How many pieces of output that screen has had. At 0 it is made anew."""
    output: Annotated[str, Field(max_length=100_000)]
    cols: Annotated[int, Field(ge=1, le=1000)]
    rows: Annotated[int, Field(ge=1, le=1000)]


class ConsoleScreen(Model):
    scrolled: list[str]
    """The HTML of each row that this output has pushed off the top."""
    rows: list[str]
    application_keys: bool
    """Whether the program wants the arrow keys as `ESC O A` and so on."""
    takes_paste: bool


@routes.post("/format", dependencies=_READ)
async def format_texts(body: ConsoleTexts) -> ConsoleHtml:
    """HTML for each text, in which whatever markup the text held is escaped."""
    return ConsoleHtml.model_validate(await formatter().ask(body))


@routes.post("/screen", dependencies=_READ)
async def emulate_screen(body: ConsoleOutput) -> ConsoleScreen:
    """Feed a terminal's next output to an emulator, and return its screen as HTML.

    Only the 32 screens that were used last are kept. After a 409, begin again at step 0.
    """
    if (state := await formatter().ask(body)) is None:
        raise HTTPException(409, "no such screen is at that step; begin again at step 0")
    return ConsoleScreen.model_validate(state)


class Formatter:
    """Its process starts when a page first needs it, and again if it has ended."""

    def __init__(self) -> None:
        self._turn = anyio.Lock()
        self._process: Process | None = None

    async def ask(self, request: ConsoleTexts | ConsoleOutput) -> object:
        async with self._turn:
            try:
                reply = await self._exchange(msgspec.json.encode(request.model_dump()))
            except BaseException as exc:
                await self.stop()  # Or its late reply would answer the next request.
                if isinstance(exc, _GONE):
                    raise HTTPException(503, "the formatter has ended; try again") from None
                raise
        return msgspec.json.decode(reply)

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with anyio.CancelScope(shield=True):
                await anyio.aclose_forcefully(process)

    async def _exchange(self, line: bytes) -> bytes:
        process = self._process = self._process or await anyio.open_process(
            _COMMAND, stderr=DEVNULL, start_new_session=True
        )
        assert process.stdin and process.stdout
        await process.stdin.send(line + b"\n")
        return await BufferedByteReceiveStream(process.stdout).receive_until(b"\n", sys.maxsize)


_FORMATTER = RunVar[Formatter]("formatter")


def formatter() -> Formatter:
    """That of this event loop."""
    if (found := _FORMATTER.get(None)) is None:
        _FORMATTER.set(found := Formatter())
    return found
