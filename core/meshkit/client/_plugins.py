"""`client.plugins`: routes that the host's plugins add."""

from typing import Any

from pydantic import BaseModel

from meshkit.client._http import Query, segment
from meshkit.client._subject import Mode, Subject, call


class Plugins(Subject[Mode]):
    """`client.plugins`: the routes that plugins add."""

    @call
    async def request(
        self, method: str, *path: str, query: Query | None = None, body: BaseModel | None = None
    ) -> dict[str, Any]:
        """Call a route under /v1 that answers with a JSON object. `path` is its segments."""
        joined = "".join(f"/{segment(part)}" for part in path)
        return await self._http.request(method, joined, dict, query=query, body=body)
