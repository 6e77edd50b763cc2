"""The table of agents."""

from meshkit_host._store.schema import Json, Row, column, declare


class AgentRow(Row):
    """An agent, as a `Profile`."""

    name: str = column(primary_key=True)
    profile: Json
    updated_at: str


agents = declare("agents", AgentRow)
DISABLED = ~agents.c.profile["enabled"].as_boolean()
