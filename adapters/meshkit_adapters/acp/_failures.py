"""Why a model request failed, from what agents pass on of it."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import meshkit as mk

# Agents put the HTTP status at the head of their text, or quote the vendor's JSON.
_STATUS = re.compile(r'(?:^|: |"code": ?|status:? |error \')([45]\d\d)\b')
_SOON = re.compile(r"retry (in|after) ")
_BY_WORDS: dict[mk.FailureCode, re.Pattern[str]] = {
    "rate-limited": re.compile(r"rate.?limit|too many requests", re.IGNORECASE),
    "signed-out": re.compile(
        r"(incorrect|invalid) (x-)?api.key|authentication failed", re.IGNORECASE
    ),
    "model-not-found": re.compile(r"\bmodel \S+ (does not exist|not found)", re.IGNORECASE),
    "overloaded": re.compile(r"overloaded", re.IGNORECASE),
    "network": re.compile(r"\bterminated\b|cannot connect|unable to connect", re.IGNORECASE),
}


def code_of(status: object, text: str) -> mk.FailureCode:
    """Return what an error means. `status` counts only if it is an HTTP status."""
    if not (isinstance(status, int) and 400 <= status < 600):
        status = int(quoted[1]) if (quoted := _STATUS.search(text)) else None
    if "exceeded your current quota" in text and not _SOON.search(text):
        return "quota-exhausted"  # Agents keep these words of OpenAI's, and drop its code.
    code = mk.failure_code(status, text)
    if code == "other" and status is None:
        return next((name for name, words in _BY_WORDS.items() if words.search(text)), code)
    return code


def moment(milliseconds: object) -> datetime | None:
    """Return the time that JavaScript counts so."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(milliseconds, int | float):
            return datetime.fromtimestamp(milliseconds / 1000, UTC)
    return None
