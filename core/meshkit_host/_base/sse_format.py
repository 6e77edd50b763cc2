"""The format of server-sent events."""

from collections.abc import AsyncGenerator

import msgspec

from meshkit.wire import Model

Chunks = AsyncGenerator[bytes, None]
_LINE_BREAKS = {char.encode(): f"\\u{ord(char):04x}".encode() for char in "\x85\u2028\u2029"}


def sse_event(name: str, data: Model | msgspec.Struct, cursor: str | None = None) -> bytes:
    if isinstance(data, msgspec.Struct):
        body = msgspec.json.encode(data)
    else:
        body = data.model_dump_json().encode()
    head = f"event: {name}\n" if cursor is None else f"id: {cursor}\nevent: {name}\n"
    return escape_line_breaks(b"%bdata: %b\n\n" % (head.encode(), body))


def escape_line_breaks(events: bytes) -> bytes:
    """Escape Unicode's line breaks in encoded events.

    JSON allows these unescaped, and many clients would split a line at them.
    """
    if not events.isascii():
        for character, escape in _LINE_BREAKS.items():
            events = events.replace(character, escape)
    return events
