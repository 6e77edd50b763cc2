"""Why a turn fails, in the same words for every provider."""

from typing import Literal

FailureCode = Literal[
    "signed-out",
    "rate-limited",
    "quota-exhausted",
    "overloaded",
    "context-full",
    "model-not-found",
    "network",
    "invalid-output",
    "over-budget",
    "crashed",
    "other",
]

# Vendors answer 400 or 429 for each of these, and tell them apart only in the error's body.
_BY_WORDS: dict[FailureCode, tuple[str, ...]] = {
    "quota-exhausted": ("insufficient_quota", "credit balance", "billing_error", "usage_limit"),
    "context-full": (
        "context_length_exceeded",
        "context length",
        "context window",
        "prompt is too long",
        "input token count",
    ),
    "signed-out": ("api key not valid", "invalid_api_key"),
    "model-not-found": ("model_not_found",),
}
_BY_STATUS: dict[int | None, FailureCode] = {
    401: "signed-out",
    402: "quota-exhausted",
    404: "model-not-found",
    413: "context-full",
    429: "rate-limited",
    502: "overloaded",
    503: "overloaded",
    504: "overloaded",
    529: "overloaded",
}
_OF_THE_NETWORK = (
    "connection error",
    "econnrefused",
    "econnreset",
    "enotfound",
    "etimedout",
    "fetch failed",
)


def failure_code(status: int | None, message: str = "") -> FailureCode:
    """Return what a model vendor's error means, from its HTTP status and its text.

    `status` is None if no response came, or if the provider doesn't pass it on.
    """
    text = message.lower()
    for code, words in _BY_WORDS.items():
        if any(word in text for word in words):
            return code
    if status is None and any(word in text for word in _OF_THE_NETWORK):
        return "network"
    return _BY_STATUS.get(status, "other")
