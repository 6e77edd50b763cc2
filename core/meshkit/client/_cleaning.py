"""`client.retention`: removing what is no longer worth keeping."""

from meshkit.client._http import build
from meshkit.client._subject import Mode, Subject, call
from meshkit.wire import Cleaned, CleanUp


class Retention(Subject[Mode]):
    """`client.retention`: deleting what is old."""

    @call
    async def clean_up(
        self,
        *,
        archived_days: float | None = None,
        output_days: float | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Cleaned:
        """Delete archived sessions, and ended runtimes' output, that have been idle this long."""
        ages = {"archived_days": archived_days, "output_days": output_days}
        body = build(CleanUp, **ages, project_id=project, dry_run=dry_run)
        return await self._http.request("POST", "/mesh/clean-up", Cleaned, body=body)
