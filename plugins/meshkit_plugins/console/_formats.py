"""The route through which the pages have text turned into HTML."""

import html
from typing import Annotated, Literal

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from pydantic import BaseModel, Field

from meshkit_host.plugins import Permission, needs, router
from meshkit_plugins.console._markup import markdown, record, tool_input
from meshkit_plugins.console._screen import screen

MAX_FORMATTED = 200_000

routes = router("/v1/console", "console")
# Formatting holds the interpreter, so more threads would only starve the runtimes.
_ONE_AT_A_TIME = CapacityLimiter(1)


class ConsoleText(BaseModel):
    format: Literal["markdown", "record", "tool-input", "terminal"]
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
    formatted = await run_sync(lambda: [*map(as_html, body.texts)], limiter=_ONE_AT_A_TIME)
    return ConsoleHtml(html=formatted)


def as_html(source: ConsoleText) -> str:
    if source.format == "terminal":
        return screen(source.text[-MAX_FORMATTED:])
    if len(source.text) > MAX_FORMATTED:
        return f"<pre>{html.escape(source.text)}</pre>"
    if source.format == "markdown":
        return markdown(source.text, source.names)
    return record(source.text) if source.format == "record" else tool_input(source.text)
