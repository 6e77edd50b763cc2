"""From a request's credential to its caller."""

import hmac

from starlette.requests import HTTPConnection

from meshkit_host._base.comparing import same_secret
from meshkit_host._base.errors import Unauthorized
from meshkit_host._base.permissions import OPERATOR, Caller
from meshkit_host._rules.access.tokens import PREFIX, digest, find_token
from meshkit_host._store.database import Database

LOCAL_CALLER = "meshkit.caller"
"""The key of the ASGI scope that names the caller of a request from inside this process."""


class Credentials:
    def __init__(self, operator_token: str, database: Database) -> None:
        self._database = database
        self._operator_token = operator_token

    def digest(self, secret: str) -> str:
        key = self._operator_token.encode()
        return hmac.digest(key, secret.encode(errors="replace"), "sha256").hex()

    def identify(self, request: HTTPConnection) -> Caller:
        if isinstance(caller := request.scope.get(LOCAL_CALLER), Caller):
            return caller
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if same_secret(token, self._operator_token):
            return OPERATOR
        if token.startswith(PREFIX):
            with self._database.read() as tx:
                if limited := find_token(tx, sha256=digest(token)):
                    return limited
            raise Unauthorized("this token is wrong, expired or revoked; ask the operator for one")
        raise Unauthorized(
            "the token is missing or wrong; send 'Authorization: Bearer TOKEN', with the host's "
            "MESHKIT_TOKEN or the token in $MONAD_HOME/operator.token"
        )
