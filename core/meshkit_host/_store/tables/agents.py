"""The tables of agents, and of the key to their secrets."""

from meshkit_host._store.schema import Json, Row, column, declare


class AgentRow(Row):
    """An agent, as a `Profile`."""

    name: str = column(primary_key=True)
    profile: Json
    """Without the fields that may hold secrets."""
    secrets: str | None
    """Those fields, encrypted, if it has any."""
    updated_at: str


agents = declare("agents", AgentRow)
DISABLED = ~agents.c.profile["enabled"].as_boolean()


class KeyCheckRow(Row):
    """The one row that says that the secrets are encrypted, and tells their key from another."""

    sample: str = column(primary_key=True)
    """An empty object, encrypted."""
    erased: bool
    """Whether the space that held secrets before they were encrypted has been rewritten."""


key_checks = declare("key_checks", KeyCheckRow)
