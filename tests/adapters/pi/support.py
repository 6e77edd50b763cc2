from msgspec.structs import replace

from tests.adapters.real import of_kind


def comparable(events):
    """Events without what only the live view knows."""
    blank = {"provenance": None, "at": None, "approval": None, "provider_session_ref": None}
    return [replace(event, **blank) for event in events]


def texts(events, kind):
    return [event.text for event in of_kind(events, kind)]


def user(text, at):
    return {"role": "user", "content": [{"type": "text", "text": text}], "timestamp": at}


def assistant(text, at, stop="stop", **fields):
    content = [{"type": "text", "text": text}]
    return {"role": "assistant", "content": content, "timestamp": at, "stopReason": stop, **fields}
