"""Reading the files that a user names, within a limit and with errors that name the cause."""

import json
import sys
from pathlib import Path
from typing import Any

from meshkit._base.errors import InvalidOption

_MOST_BYTES = 16 * 1024 * 1024


def read_text(what: str, path: Path | None) -> str:
    """Return the text of a UTF-8 file, or with no `path` of stdin. Errors call it `what`."""
    try:
        text = _read(what, path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InvalidOption(f"{what} ({path or 'stdin'}) is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n")


def read_json_object(what: str, path: Path) -> dict[str, Any]:
    """Return the object in a JSON file. Errors call it `what`."""
    try:
        value = json.loads(_read(what, path))
    except (ValueError, RecursionError) as exc:
        raise InvalidOption(f"{what} ({path}) is not valid JSON: {exc}") from exc
    if not isinstance(value, dict):
        raise InvalidOption(f"{what} ({path}) must hold a JSON object")
    return value


def _read(what: str, path: Path | None) -> bytes:
    try:
        with path.expanduser().open("rb") if path else sys.stdin.buffer as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as exc:
        raise InvalidOption(f"can't read {what} ({path or 'stdin'}): {exc.strerror}") from exc
    if len(data) > _MOST_BYTES:
        raise InvalidOption(f"{what} ({path or 'stdin'}) is larger than the limit of 16 MiB")
    return data
