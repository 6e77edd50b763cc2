"""Codex's errors and rate limits, as typed failures."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import meshkit as mk
from meshkit_adapters.codex._names import snake, snake_keys

_CODES: dict[str, mk.FailureCode] = {
    "api_key_spend_limit_exceeded": "quota-exhausted",
    "context_window_exceeded": "context-full",
    "flex_unavailable": "overloaded",
    "model_not_found": "model-not-found",
    "organization_spend_limit_exceeded": "quota-exhausted",
    "policy_capacity_unavailable": "overloaded",
    "project_spend_limit_exceeded": "quota-exhausted",
    "rate_limit_exceeded": "rate-limited",
    "server_overloaded": "overloaded",
    "session_budget_exceeded": "over-budget",
    "unauthorized": "signed-out",
    "usage_limit_exceeded": "quota-exhausted",
}
# The type of a retry says only that the stream ended, and that of a lost connection is `other`.
_BY_START: dict[str, mk.FailureCode] = {
    "rate limit exceeded": "rate-limited",
    "stream disconnected": "network",
    "Connection failed": "network",
    "Missing environment variable": "signed-out",
}
_STATUS = re.compile(r"status:? (\d{3})\b")
_WAIT = re.compile(r"try again in (\d{1,6}(?:\.\d+)?) ?(ms|s)")
_NEARLY_SPENT = 90


class Failure(NamedTuple):
    """Why a request to the model failed, with the remedy where we know it."""

    text: str
    code: mk.FailureCode
    retry_at: datetime | None

    def notice(self, name: str | None, parent: str | None, *, final: bool) -> mk.Notice:
        text, code, retry_at = self
        return mk.Notice(text, name, "error" if final else "warning", None, parent, code, retry_at)


def failure(error: mk.Json | None, at: float | None, limits: mk.Json | None = None) -> Failure:
    """Read an error that came at the Unix time `at`. `limits` are the latest in its turn."""
    error = snake_keys(error or {})
    text = str(error.get("message") or "Codex gave no cause")
    cause = str(error.get("additional_details") or text)
    code = _code(error.get("codex_error_info"), cause)
    match mk.parse_record(text.encode(errors="replace")):
        case {"error": {"message": str(inner)}}:
            text = inner
    if cause not in (text, error.get("message")):
        text = f"{text}: {cause}"
    if text.startswith("Missing environment variable"):
        text += " Pass it with env."
    elif code == "signed-out":
        text += "; run `meshkit login codex`, or check the model provider's key"
    if at and (wait := _WAIT.search(cause)):
        seconds = float(wait[1]) / (1000 if wait[2] == "ms" else 1)
        return Failure(text, code, datetime.fromtimestamp(at, UTC) + timedelta(seconds=seconds))
    resets = (reset for used, reset in _windows(limits) if used >= 100 and reset)
    return Failure(text, code, max(resets, default=None) if code == "quota-exhausted" else None)


def quota_warnings(limits: mk.Json) -> Iterator[mk.Notice]:
    """Yield a notice for each of the plan's limits that is nearly spent."""
    for used, reset in _windows(limits):
        if _NEARLY_SPENT <= used < 100:
            text = f"{used:.0f}% of the plan's usage limit is spent."
            yield mk.Notice(text, code="quota-exhausted", retry_at=reset)


def _code(kind: object, cause: str) -> mk.FailureCode:
    if isinstance(kind, str) and (code := _CODES.get(snake(kind))):
        return code
    status = int(found[1]) if (found := _STATUS.search(cause)) else None
    if isinstance(kind, dict):
        details = (snake_keys(each) for each in kind.values() if isinstance(each, dict))
        status = next(details, {}).get("http_status_code") or status
    if (code := mk.failure_code(status, cause)) != "other" or status:
        return code
    return next((code for start, code in _BY_START.items() if cause.startswith(start)), "other")


def _windows(limits: mk.Json | None) -> Iterator[tuple[float, datetime | None]]:
    for name in ("primary", "secondary"):
        if window := snake_keys((limits or {}).get(name) or {}):
            reset = window.get("resets_at")
            yield window["used_percent"], datetime.fromtimestamp(reset, UTC) if reset else None
