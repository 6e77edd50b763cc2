"""Signatures as https://www.standardwebhooks.com describes them, so that its libraries serve."""

import base64
import hmac
import re
import secrets
from collections.abc import Mapping

from meshkit.client import AccessDenied

TOLERANCE_SECONDS = 300
_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, webhook_id: str, body: bytes, *, now: float) -> dict[str, str]:
    timestamp = str(int(now))
    return {
        "webhook-id": webhook_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": _signature(secret, webhook_id, timestamp, body),
    }


def verify(secret: str, headers: Mapping[str, str], body: bytes, *, now: float) -> str:
    """Returns the request's id."""
    webhook_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    # A dot in the id would let one signature fit another split of id, timestamp and body.
    if not re.fullmatch(r"[!-\-/-~]{1,128}", webhook_id):
        raise _refusal("webhook-id must be up to 128 ASCII characters, with no dot or space")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(now - int(timestamp)) > TOLERANCE_SECONDS:
        raise _refusal("webhook-timestamp must be within 5 minutes of now, in seconds since 1970")
    expected = _signature(secret, webhook_id, timestamp, body)
    offered = headers.get("webhook-signature", "").split()
    if not any(one.isascii() and hmac.compare_digest(one, expected) for one in offered):
        raise _refusal("webhook-signature is wrong; check the channel's name and secret")
    return webhook_id


def _signature(secret: str, webhook_id: str, timestamp: str, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    digest = hmac.digest(key, f"{webhook_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _refusal(why: str) -> AccessDenied:
    return AccessDenied(why, status=401, code="UNAUTHORIZED")
