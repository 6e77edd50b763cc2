"""A board of tasks that go through fixed stages, each in the hands of one member."""

from fastapi import APIRouter

from meshkit_host.plugins import hookimpl
from meshkit_plugins.kanban._routes import routes


@hookimpl
def meshkit_routes() -> list[APIRouter]:
    return [routes]
