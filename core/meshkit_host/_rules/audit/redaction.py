"""Keeping credentials out of records and evidence: those that are known, and common shapes."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from meshkit.wire import valid_text
from meshkit_host._base.known_secrets import KnownSecrets

REDACTED = "[redacted]"
MAX_TEXT = 64 * 1024
_MAX_TOTAL = 4 * MAX_TEXT
_MAX_DEPTH = 32
_OVERLAP = 16 * 1024  # Read past a cut, so that no secret is halved and missed.
_WORDS = r"(?:api[_-]?key|(?:access|private)[_-]?key|token|secret|passw(?:or)?d|credentials?)"
_SECRET_NAME = re.compile(rf"(?i)(?:{_WORDS}|_key|_pass|authorization|cookie)$")
# Where a pattern has a group, that is the label before the secret, and it stays.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----)(?:[\w\s+/=:,\\]|-(?!-))++",
        r"()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{16,}",
        r"()\b(?:npm_[A-Za-z0-9]{30,}|hf_[A-Za-z0-9]{30,}|pypi-[\w-]{50,}|AIza[\w-]{30,})",
        r"()meshkit_(?:runtime_)?[\w-]{43}(?![\w-])",
        r"()\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|ya29\.[\w.-]{20,})",
        r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        r"(?i)(\bbearer |authorization[\"']?: ?[\"']?(?:basic|token) )[\w.~+/=-]{8,}",
        r"(://[^\s/:@]{0,200}:)[^\s/@;&|$`]{1,500}(?=@)",
        # Not what a shell would expand or run, which would let a command hide behind a name.
        rf"(?i)({_WORDS}\\?[\"']? ?[=:] ?\\?[\"']?|--{_WORDS} )[^\s\"'\\$`;&|<>(),\[]{{6,}}",
    )
]


def named_as_secrets(variables: Mapping[str, str]) -> list[str]:
    return [value for name, value in variables.items() if _SECRET_NAME.search(name)]


def redact(text: str, known: KnownSecrets, limit: int = MAX_TEXT) -> str:
    """Return the text without its credentials, cut to `limit` characters."""
    cut = len(text) > limit + _OVERLAP
    text = valid_text(text[: limit + _OVERLAP])
    for value in sorted(known.found_in(text), key=len, reverse=True):
        text = text.replace(value, REDACTED)
    for shape in _SHAPES:
        text = shape.sub(_after_label, text)
    if cut:
        # Redacting shortens the text, which may have brought its ragged end within the limit.
        return f"{text[: max(0, min(limit, len(text) - _OVERLAP // 2))]}…"
    return text if len(text) <= limit else f"{text[:limit]}…"


def _after_label(found: re.Match[str]) -> str:
    return found[1] + REDACTED


def redact_document(document: object, known: KnownSecrets) -> Any:
    """Return a document as JSON's types, with each text redacted, and cut to a bounded size."""
    room = _MAX_TOTAL

    def clean(value: object, depth: int) -> Any:
        nonlocal room
        room -= 8
        if isinstance(value, str):
            text = redact(value, known, max(0, min(MAX_TEXT, room)))
            room -= len(text)
            return text
        if not isinstance(value, dict | list | tuple):
            return value
        if depth > _MAX_DEPTH:
            return "…"
        kept: dict[Any, Any] = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if room <= 0:
                kept["…"] = "…"
                break
            secret = isinstance(item, str) and _SECRET_NAME.search(str(key))
            kept[clean(key, depth)] = REDACTED if secret else clean(item, depth + 1)
        return kept if isinstance(value, dict) else list(kept.values())

    return clean(msgspec.to_builtins(document, enc_hook=_as_builtin), 0)


def _as_builtin(value: Any) -> object:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)
