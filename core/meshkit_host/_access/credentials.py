"""From a request's credential to its caller."""

import secrets

from starlette.requests import HTTPConnection

from meshkit_host._access.permissions import OPERATOR, Caller
from meshkit_host._errors import Unauthorized

LOCAL_CALLER = "meshkit.caller"
"""The key of the ASGI scope that names the caller of a request from inside this process."""


class Credentials:
    def __init__(self, operator_token: str) -> None:
        self._operator_token = operator_token

    def identify(self, request: HTTPConnection) -> Caller:
        if isinstance(caller := request.scope.get(LOCAL_CALLER), Caller):
            return caller
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and same_secret(token.strip(), self._operator_token):
            return OPERATOR
        raise Unauthorized(
            "the token is missing or wrong; send 'Authorization: Bearer TOKEN', with the host's "
            "MESHKIT_TOKEN or the token in $MONAD_HOME/operator.token"
        )


def same_secret(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), expected.encode())
