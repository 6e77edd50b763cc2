"""Reading the files that a user names, within a limit and with errors that name the cause."""

import json
import sys
from os.path import expanduser
from pathlib import Path
from typing import Any

from meshkit._base.errors import InvalidOption

_MOST_BYTES = 16 * 1024 * 1024
_MOST_WITH_COMMENTS = 128 * 1024  # json5 is hundreds of times slower than json.


def read_text(what: str, path: Path | None) -> str:
    """Return the text of a UTF-8 file, or with no `path` of stdin. Errors call it `what`."""
    try:
        text = _read(what, path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise InvalidOption(f"{what} ({path or 'stdin'}) is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json_object(what: str, path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, which may have comments. Errors call it `what`."""
    if not (data := _read(what, path)).strip():
        raise InvalidOption(f"{what} ({path}) is empty")
    try:
        value = _parse(data.decode(json.detect_encoding(data)))
    except (ValueError, RecursionError) as exc:
        raise InvalidOption(f"{what} ({path}) is not valid JSON: {exc}") from exc
    if not isinstance(value, dict):
        raise InvalidOption(f"{what} ({path}) must hold a JSON object")
    return value


def read_toml(what: str, path: Path) -> dict[str, Any]:
    """Return the table in a TOML file. Errors call it `what`."""
    import tomllib  # Few runs need it, and `import meshkit` should stay fast.

    text = read_text(what, path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as exc:
        raise InvalidOption(f"{what} ({path}) is not valid TOML: {exc}") from exc


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as exc:
        if len(text) > _MOST_WITH_COMMENTS:
            raise ValueError(f"{exc}; comments are taken only in files up to 128 KiB") from exc
    import json5

    try:
        return json5.loads(text)
    except ValueError as exc:
        raise ValueError(str(exc).replace("<string>:", "line ")) from exc


def _read(what: str, path: Path | None) -> bytes:
    try:
        # Unlike Path's, this expanduser doesn't raise for an unknown user.
        with Path(expanduser(path)).open("rb") if path else sys.stdin.buffer as file:  # noqa: PTH111
            data = file.read(_MOST_BYTES + 1)
    except OSError as exc:
        raise InvalidOption(f"can't read {what} ({path or 'stdin'}): {exc.strerror}") from exc
    if len(data) > _MOST_BYTES:
        raise InvalidOption(f"{what} ({path or 'stdin'}) is larger than the limit of 16 MiB")
    return data
