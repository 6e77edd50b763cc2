"""Claude Code's errors and limits, as failure codes with a remedy."""

from datetime import UTC, datetime, timedelta

import meshkit as mk

from ._program import LOGIN_REMEDY

# By an error's `error` or `api_error`, or a result's `terminal_reason` or `subtype`.
_CODES: dict[str, mk.FailureCode] = {
    "authentication_failed": "signed-out",
    "oauth_org_not_allowed": "signed-out",
    "cloud_credential_error": "signed-out",
    "usage_limit_reached": "quota-exhausted",
    "billing_error": "quota-exhausted",
    "rate_limit": "rate-limited",
    "overloaded": "overloaded",
    "model_not_found": "model-not-found",
    "prompt_too_long": "context-full",
    "blocking_limit": "context-full",
    "error_max_structured_output_retries": "invalid-output",
    "error_max_budget_usd": "over-budget",
}
_UNREACHABLE = ("unable to connect", "connection refused", "timed out", "connection lost")


def failure(frame: mk.Json, text: str) -> mk.TurnEnded:
    """Make the end of a turn from the message or the result that reports its error."""
    status = frame.get("api_error_status") or frame.get("apiErrorStatus")
    kinds = ("api_error", "apiError", "error", "terminal_reason", "subtype")
    code = _code(status, text, *map(frame.get, kinds))
    if code == "signed-out":
        text = f"Claude Code is not signed in ({text}); {LOGIN_REMEDY}"
    elif status == 429:
        text = f"Claude Code hit a rate limit ({text}); wait, then send the prompt again"
    match frame:
        case {"api_error_params": {"rate_limit_info": {"resetsAt": resets}}} | {
            "quotaLimits": {"resetsAt": resets}
        }:
            return mk.TurnEnded("error", text, code=code, retry_at=_time(resets))
    return mk.TurnEnded("error", text, code=code)


def retry_notice(frame: mk.Json) -> mk.Notice:
    """Project a live `api_retry`, or the `api_error` that older versions store for it."""
    error = frame.get("error")
    status = error.get("status") if isinstance(error, dict) else frame.get("error_status")
    code = "network" if status is None else _code(status, "", error)
    text = "The model request failed, and is being tried again"
    try:
        sent = datetime.fromisoformat(frame.get("written_at") or frame["timestamp"])
        at = sent + timedelta(milliseconds=frame.get("retry_delay_ms") or frame["retryInMs"])
    except (KeyError, TypeError, ValueError, OverflowError):
        at = None
    return mk.Notice(text, frame.get("uuid"), code=code, retry_at=at)


def quota_notice(limit: mk.Json) -> mk.Notice | None:
    """Project the `rate_limit_info` of a subscription's limit that is nearly reached."""
    if limit.get("status") != "allowed_warning":
        return None
    window = str(limit.get("rateLimitType") or "usage").replace("_", " ")
    text = f"Claude Code's {window} limit is nearly reached"
    return mk.Notice(text, code="quota-exhausted", retry_at=_time(limit.get("resetsAt")))


def _code(status: object, text: str, *kinds: object) -> mk.FailureCode:
    if typed := next(filter(None, (_CODES.get(str(kind)) for kind in kinds)), None):
        return typed
    if not isinstance(status, int) and any(words in text.lower() for words in _UNREACHABLE):
        return "network"
    return mk.failure_code(status if isinstance(status, int) else None, text)


def _time(seconds: object) -> datetime | None:
    plausible = isinstance(seconds, int) and 0 < seconds < 2**36
    return datetime.fromtimestamp(seconds, UTC) if isinstance(seconds, int) and plausible else None
