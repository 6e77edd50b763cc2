"""Making hostile text safe for a terminal."""

import re

# Controls but for tab and newline, then what reorders text or breaks lines, then lone surrogates.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def safe(text: str) -> str:
    r"""Return the text with each character that could command a terminal spelled out: `\x1b`."""
    return _UNSAFE.sub(lambda found: _spell(found[0]), text.replace("\r\n", "\n"))


def safe_line(text: str, width: int | None = None) -> str:
    """Return safe text on one line, cut to `width` characters."""
    line = safe(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def exact(text: str) -> str:
    """Return safe text in which nothing is invisible, for a person who has to judge it."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else _spell(c) for c in text)


def safe_json(document: str) -> str:
    """Return the same JSON value, with every unsafe character escaped."""
    if document.isascii() and "\x7f" not in document:  # JSON has escaped the other controls.
        return document
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def _spell(character: str) -> str:
    return character.encode("unicode_escape").decode()
