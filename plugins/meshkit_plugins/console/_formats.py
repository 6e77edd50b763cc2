"""The route through which the pages have text turned into HTML."""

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

from meshkit_host.plugins import Permission, needs, router

routes = router("/v1/console", "console")
_COMMAND = (sys.executable, "-P", "-m", "meshkit_plugins.console._formatter")


class ConsoleText(BaseModel):
    format: Literal["markdown", "record", "tool-input", "shell", "diff", "terminal"]
    text: str
    """For `tool-input`, the input as JSON."""
    names: Annotated[list[str], Field(max_length=500)] = []
    """In Markdown, these are marked where they follow an `@`."""


class ConsoleTexts(BaseModel):
    texts: Annotated[list[ConsoleText], Field(max_length=100)]


class ConsoleHtml(BaseModel):
    html: list[str]


@routes.post("/format", dependencies=[needs(Permission.READ_HOST)])
async def format_texts(body: ConsoleTexts) -> ConsoleHtml:
    """HTML for each text, in which whatever markup the text held is escaped."""
    try:
        return ConsoleHtml(html=await formatter().format(body.texts))
    except (OSError, anyio.IncompleteRead, anyio.BrokenResourceError, anyio.ClosedResourceError):
        raise HTTPException(503, "the formatter has ended; try again") from None


class Formatter:
    """Its process starts when a page first needs it, and again if it has ended."""

    def __init__(self) -> None:
        self._turn = anyio.Lock()
        self._process: Process | None = None

    async def format(self, texts: list[ConsoleText]) -> list[str]:
        async with self._turn:
            try:
                reply = await self._exchange(msgspec.json.encode([dict(text) for text in texts]))
            except BaseException:
                await self.stop()  # Or its late reply would answer the next request.
                raise
        return msgspec.json.decode(reply, type=list[str])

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
