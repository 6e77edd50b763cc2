"""The records of `meshkit.wire`, of which the client offers those that its callers make or get."""

from meshkit.wire import *  # noqa: F403
