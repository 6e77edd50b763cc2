"""The table of what deleted sessions spent."""

from meshkit_host._store.schema import Json, Row, declare, serial


class PastUsageRow(Row):
    """What one runtime of a session that has been removed spent."""

    seq: int = serial()
    project_id: str | None
    agent_name: str
    provider: str
    usage: Json


past_usage = declare("past_usage", PastUsageRow)
