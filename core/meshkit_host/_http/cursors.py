"""Where a stream resumes."""

from typing import Annotated

from fastapi import Depends, Header, Query


async def _resume_cursor(
    after: Annotated[str | None, Query(min_length=1)] = None,
    last_event_id: Annotated[str | None, Header()] = None,
) -> str | None:
    # The query is that of the first subscription, and the header says how far it got.
    return last_event_id or after


ResumeCursor = Annotated[str | None, Depends(_resume_cursor)]
