"""Where in MONAD_HOME a client finds the host."""

URL_FILE = "host.url"
"""One line, there while `meshkit serve` runs. A host that was killed leaves it behind."""
TOKEN_FILE = "operator.token"
