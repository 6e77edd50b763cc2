"""Each vendor's status, body and headers for each cause of failure."""

import time

from meshkit.testing._model.dialect import HttpError, new_id
from meshkit.testing._model.exchange import Failure, Json

_GOOGLE_TYPE = "type.googleapis.com/google.rpc."
GOOGLE_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
ANTHROPIC_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def retry_after(wait: int | None) -> dict[str, str]:
    return {} if wait is None else {"retry-after": str(wait)}


def anthropic(failure: Failure, model: str) -> HttpError:
    """A spent plan is a 429 that says when it resets. Spent credit, which never does, is a 400."""
    status, message = {
        "signed-out": (401, "invalid x-api-key"),
        "rate-limited": (429, "This request would exceed your organization's rate limit."),
        "quota-exhausted": (400, "Your credit balance is too low to access the Anthropic API."),
        "overloaded": (529, "Overloaded"),
        "context-full": (400, "prompt is too long: 1200000 tokens > 1000000 maximum"),
        "model-not-found": (404, f"model: {model}"),
    }[failure.cause]
    headers = retry_after(failure.wait)
    if failure.cause == "quota-exhausted" and failure.wait is not None:
        status, message = 429, "This request would exceed your account's rate limit."
        headers |= {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(_reset(failure.wait)),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }
    error = {"type": ANTHROPIC_TYPES[status], "message": message}
    body = {"type": "error", "error": error, "request_id": new_id("req_")}
    return HttpError(status, body, headers)


def openai(failure: Failure, model: str) -> HttpError:
    again = "" if failure.wait is None else f" Please try again in {failure.wait}s."
    invalid = "invalid_request_error"
    status, kind, code, message = {
        "signed-out": (401, invalid, "invalid_api_key", "Incorrect API key provided."),
        "rate-limited": (
            *(429, "requests", "rate_limit_exceeded"),
            f"Rate limit reached for {model} on requests per min (RPM).{again}",
        ),
        "quota-exhausted": (
            *(429, "insufficient_quota", "insufficient_quota"),
            "You exceeded your current quota, please check your plan and billing details.",
        ),
        "overloaded": (
            *(503, "service_unavailable_error", "server_is_overloaded"),
            "Our servers are currently overloaded. Please try again later.",
        ),
        "context-full": (
            *(400, invalid, "context_length_exceeded"),
            "This model's maximum context length is 128000 tokens. However, your messages "
            "resulted in 150000 tokens. Please reduce the length of the messages.",
        ),
        "model-not-found": (
            *(404, invalid, "model_not_found"),
            f"The model `{model}` does not exist or you do not have access to it.",
        ),
    }[failure.cause]
    error = {"message": message, "type": kind, "param": None, "code": code}
    return HttpError(status, {"error": error}, retry_after(failure.wait))


def chatgpt_plan(wait: int) -> HttpError:
    """A spent ChatGPT plan, which unlike spent credit says when it resets."""
    error = {
        "type": "usage_limit_reached",
        "message": "The usage limit has been reached",
        "plan_type": "plus",
        "resets_at": _reset(wait),
        "resets_in_seconds": wait,
    }
    headers = {
        "x-codex-primary-used-percent": "100.0",
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": str(_reset(wait)),
    }
    return HttpError(429, {"error": error}, headers)


def google(failure: Failure, model: str) -> HttpError:
    """A bad key is a 400, and only the quota's name tells a day's limit from a minute's."""
    spent = "You exceeded your current quota, please check your plan and billing details."
    status, message = {
        "signed-out": (400, "API key not valid. Please pass a valid API key."),
        "rate-limited": (429, spent),
        "quota-exhausted": (429, spent),
        "overloaded": (503, "The model is overloaded. Please try again later."),
        "context-full": (
            400,
            "The input token count (1200000) exceeds the maximum number of tokens allowed "
            "(1048576).",
        ),
        "model-not-found": (404, f"models/{model} is not found for API version v1beta."),
    }[failure.cause]
    details: list[Json] = []
    if failure.cause == "signed-out":
        reason = {"reason": "API_KEY_INVALID", "domain": "googleapis.com"}
        details.append({"@type": f"{_GOOGLE_TYPE}ErrorInfo", **reason})
    if status == 429:
        period = "Minute" if failure.cause == "rate-limited" else "Day"
        violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
        details.append({"@type": f"{_GOOGLE_TYPE}QuotaFailure", "violations": [violation]})
    if status == 429 and failure.wait is not None:
        message += f"\nPlease retry in {failure.wait}s."
        details.append({"@type": f"{_GOOGLE_TYPE}RetryInfo", "retryDelay": f"{failure.wait}s"})
    error = {"code": status, "message": message, "status": GOOGLE_STATUSES[status]}
    return HttpError(status, {"error": error | ({"details": details} if details else {})})


def _reset(wait: int) -> int:
    return int(time.time()) + wait
