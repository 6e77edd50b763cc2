"""Checks of a caller's arguments, other than the options that make a `Launch`."""

import os
from pathlib import Path

from meshkit._base.errors import InvalidOption
from meshkit._runner.approvals import ApprovalPolicy
from meshkit._runner.deciders import check_deciders, check_seconds
from meshkit._runner.questions import QuestionPolicy
from meshkit._schema.framing import MAX_RECORD_BYTES

_MAX_TERMINAL_SIDE = 1000
_MAX_KEYS = 1024 * 1024


def check_settings(
    approvals: ApprovalPolicy,
    approval_timeout: float | None,
    timeout: float,
    questions: QuestionPolicy = None,
) -> None:
    check_deciders(approvals, questions, approval_timeout)
    check_seconds("timeout", timeout)


def check_prompt(text: str) -> None:
    """Raise `InvalidOption` unless the text can be sent as a prompt."""
    try:
        size = len(str.encode(text))
    except (TypeError, UnicodeEncodeError):
        raise InvalidOption("a prompt must be a string of valid Unicode") from None
    if size > MAX_RECORD_BYTES // 4:
        raise InvalidOption(f"the prompt has {size:,} bytes; the limit is 16 MiB")
    if not size:
        raise InvalidOption("the prompt is empty")


def check_keys(keys: str) -> None:
    try:
        size = len(str.encode(keys))
    except (TypeError, UnicodeEncodeError):
        raise InvalidOption("keys must be a string of valid Unicode") from None
    if not 0 < size <= _MAX_KEYS:
        raise InvalidOption(f"keys must have from 1 to {_MAX_KEYS:,} bytes, not {size:,}")


def check_size(columns: int, rows: int) -> None:
    if not all(type(side) is int and 0 < side <= _MAX_TERMINAL_SIDE for side in (columns, rows)):
        raise InvalidOption(f"columns and rows must be from 1 to {_MAX_TERMINAL_SIDE}")


def as_path(name: str, given: str | os.PathLike[str]) -> Path:
    try:
        path = Path(given)
    except TypeError:
        raise InvalidOption(f"{name} must be a path, not {type(given).__name__}") from None
    if "\0" in str(path):
        raise InvalidOption(f"{name} must be a path, and a path can't hold a NUL character")
    return path
