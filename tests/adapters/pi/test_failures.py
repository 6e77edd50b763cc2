"""The errors of Pi's vendors, which it gives as text."""

import pytest

from meshkit_adapters.pi._failures import failure


@pytest.mark.parametrize(
    ("text", "code", "seconds"),
    [
        ("You have hit your ChatGPT usage limit. Try again in ~90 min.", "quota-exhausted", 5400),
        ("Server requested 120s retry delay (max: 60s). 429 Too many", "rate-limited", 120),
        ("429 Rate limit reached. Please try again in 1.5s.", "rate-limited", 1.5),
        ('400 {"error": {"message": "prompt is too long: 401 tokens"}}', "context-full", None),
        ('{"error": {"code": 503, "status": "UNAVAILABLE"}}', "overloaded", None),
        ("Connection error.", "network", None),
        ("400 line 401 is odd", "other", None),
    ],
)
def test_an_error_gets_its_code_and_its_time(text, code, seconds):
    end = failure({"errorMessage": text, "timestamp": 0})
    assert (end.code, end.retry_at and end.retry_at.timestamp()) == (code, seconds)
