"""Pi's errors as failure codes. Pi gives only their text, which begins with any HTTP status."""

import re
from datetime import UTC, datetime, timedelta

import meshkit as mk

LOGIN_REMEDY = "run `meshkit login pi` and type /login, or set the vendor's API key"
_STATUS = re.compile(
    r"(?:^|s\)\. |error \(|status(?: code)?:? |\"code\": ?)([45]\d\d)\b", re.IGNORECASE
)
_WORDS: dict[mk.FailureCode, re.Pattern[str]] = {
    "signed-out": re.compile(r"authentication_error|invalid.api.key|refresh.*unauthorized", re.I),
    "quota-exhausted": re.compile(r"usage limit", re.I),
    "rate-limited": re.compile(r"rate.?limit|throttling", re.I),
    "overloaded": re.compile(r"overloaded", re.I),
    "network": re.compile(r"^(terminated|request timed out)|socket hang up", re.I),
}
_WAIT = re.compile(r"(?:try again in ~?|requested )(\d{1,6}(?:\.\d+)?) ?(ms|s|m)", re.IGNORECASE)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60}


def failure(reply: mk.Json) -> mk.TurnEnded:
    """Make the end of a turn from the model's reply that failed."""
    text = str(reply.get("errorMessage") or "the model's reply failed")
    status = _STATUS.search(text)
    code = mk.failure_code(int(status[1]) if status else None, text)
    if code in ("other", "rate-limited"):
        code = next((named for named, words in _WORDS.items() if words.search(text[:2000])), code)
    error = f"{text}; {LOGIN_REMEDY}" if code == "signed-out" else text
    return mk.TurnEnded("error", error, code=code, retry_at=_retry_at(text, reply.get("timestamp")))


def _retry_at(text: str, asked_ms: object) -> datetime | None:
    if not ((wait := _WAIT.search(text)) and isinstance(asked_ms, int) and 0 <= asked_ms < 2**46):
        return None
    seconds = float(wait[1]) * _SECONDS[wait[2].lower()]
    return datetime.fromtimestamp(asked_ms / 1000, UTC) + timedelta(seconds=seconds)
