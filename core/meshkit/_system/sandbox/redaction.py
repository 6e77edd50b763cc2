"""Copies of tools' settings without the credentials in them."""

import json
import re
from pathlib import Path

_SECRET_NAME = re.compile(
    r"token|passw|secret|auth(?!or(?!iz))|credential|header|cookie|key$|^env$", re.IGNORECASE
)
# The user in ssh://git@host is no secret. In https://token@host it is.
_USER_IN_URL = re.compile(r"(?<=://)(?:(?<!ssh://)[^/\s]+|[^/\s:]*:[^/\s]*)@")
_QUERY_IN_URL = re.compile(r"(://[^\s?]*)\?[^\s\"']*")


def without_credentials(text: str) -> str:
    """The text, with no user, password or query in its URLs."""
    return _QUERY_IN_URL.sub(r"\1", _USER_IN_URL.sub("", text))


def names_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def redacted(path: Path) -> str:
    """The text of a TOML file, or of one with a setting on each line, without its secrets.

    Comments go too, since old tokens are kept in them. Raises `OSError` or `ValueError`.
    """
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".toml":
        import tomllib

        return "".join(f"{pair}\n" for pair in _toml_pairs(tomllib.loads(text)))
    kept, dropped_at = [], None
    for line in text.splitlines():
        setting, depth = line.strip(), len(line) - len(line.lstrip())
        if not setting or setting[0] in "#;" or (dropped_at is not None and depth > dropped_at):
            continue
        name = re.split(r"\s*[=\s]", setting)[0].rstrip(":")
        dropped_at = depth if names_a_secret(name) else None
        if dropped_at is None:
            kept.append(without_credentials(re.sub(r"\s[#;].*", "", line)))
    return "".join(f"{line}\n" for line in kept)


def _toml_pairs(table: dict[str, object]) -> list[str]:
    kept = {name: value for name, value in table.items() if not names_a_secret(name)}
    return [f"{_toml(name)} = {_toml(value)}" for name, value in kept.items()]


def _toml(value: object) -> str:
    match value:
        case dict():
            return "{" + ", ".join(_toml_pairs(value)) + "}"
        case list():
            return "[" + ", ".join(map(_toml, value)) + "]"
        case str():
            return json.dumps(without_credentials(value), ensure_ascii=False)
        case bool():
            return json.dumps(value)
        case _:
            return str(value)
