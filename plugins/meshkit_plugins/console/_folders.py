"""The route by which a form learns that a folder is missing, before an agent fails in it."""

import os
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query
from pydantic import BaseModel

from meshkit_host.plugins import Permission, needs, router

routes = router("/v1/console", "console")


class ConsoleFolder(BaseModel):
    exists: bool


@routes.get("/folder", dependencies=[needs(Permission.MANAGE_PROJECTS)])
async def find_folder(path: Annotated[str, Query(max_length=4096)]) -> ConsoleFolder:
    """Whether a path is a folder on the host's machine."""
    return ConsoleFolder(exists=await run_sync(os.path.isdir, path))
