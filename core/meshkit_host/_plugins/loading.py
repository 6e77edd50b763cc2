"""Loading plugins and calling their hooks, so that a broken one harms nothing else."""

import functools
import importlib.metadata
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import anyio
import pluggy
from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.openapi.utils import get_openapi

from meshkit import MeshkitError
from meshkit_host._api.routing import ThisHost, is_guarded
from meshkit_host._base.errors import StoreError
from meshkit_host._base.fibers import join_lane
from meshkit_host._base.logs import log
from meshkit_host._base.permissions import Caller
from meshkit_host._base.tasks import run_within, start_task
from meshkit_host._host import Host
from meshkit_host._plugins.hooks import PROJECT, PluginHooks
from meshkit_host._plugins.plugin_host import PluginHost

GROUP = "meshkit.plugins"
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0


@dataclass(frozen=True)
class _Plugin:
    name: str
    hooks: pluggy.HookRelay
    routers: Sequence[APIRouter]

    @property
    def lane(self) -> str:
        """Where its routes and its work run. Its records' calls don't look as if they pause."""
        return f"plugin {self.name}"


class LoadedPlugins:
    def __init__(self, api: FastAPI, given: Mapping[str, object | None]) -> None:
        self._api = api
        self._plugins: list[_Plugin] = []
        self._work: list[tuple[anyio.CancelScope, anyio.Event]] = []
        for name, find in sorted(_offers(given).items()):
            try:
                self._include(_load(name, find()))
            except (Exception, SystemExit) as exc:
                _report("plugin not loaded", name, cause=f"{type(exc).__name__}: {exc}")

    async def start(self, running: Host) -> None:
        for plugin in self._plugins:
            if plugin.hooks.meshkit_run.get_hookimpls():
                host = PluginHost(plugin.name, self._api, running)
                self._work.append(work := (anyio.CancelScope(), anyio.Event()))
                run = functools.partial(_keep_running, plugin, host)
                led = functools.partial(running.cluster.while_leading, run)
                start_task(functools.partial(run_within, led, *work))

    async def stop(self) -> None:
        """End the plugins' background work. Safe to repeat."""
        for scope, _ in self._work:
            scope.cancel()
        with anyio.move_on_after(5, shield=True):
            for _, ended in self._work:
                await ended.wait()

    async def identify(self, running: Host, request: Request) -> Caller | None:
        for plugin in self._plugins:
            host = PluginHost(plugin.name, self._api, running)
            try:
                asking = plugin.hooks.meshkit_identify(host=host, request=request)
                if isinstance(caller := asking and await asking, Caller):
                    return caller
            except MeshkitError:
                raise  # It knows the credential, and refuses it.
            except Exception:
                _report("plugin failed to identify a caller", plugin.name)
        return None

    async def sign_in_links(self, running: Host, url: str) -> list[str]:
        links = []
        for plugin in self._plugins:
            host = PluginHost(plugin.name, self._api, running)
            try:
                asking = plugin.hooks.meshkit_sign_in_link(host=host, url=url)
                if isinstance(link := asking and await asking, str):
                    links.append(link)
            except Exception:
                _report("plugin failed to make a sign-in link", plugin.name)
        return links

    def _include(self, plugin: _Plugin) -> None:
        async def introduce(request: Request, host: ThisHost) -> None:
            join_lane(plugin.lane)
            request.state.plugin_host = PluginHost(plugin.name, self._api, host)

        for routes in plugin.routers:
            self._api.include_router(routes, dependencies=[Depends(introduce)])
        self._plugins.append(plugin)


def _offers(given: Mapping[str, object | None]) -> dict[str, Callable[[], object]]:
    installed = importlib.metadata.entry_points(group=GROUP)
    offers = {offer.name: offer.load for offer in installed if offer.name not in given}
    return offers | {
        name: functools.partial(given.get, name) for name in given if given[name] is not None
    }


def _load(name: str, plugin: object) -> _Plugin:
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(PluginHooks)
    manager.register(plugin, name)
    manager.check_pending()
    if not (hooks := manager.get_hookcallers(plugin)):
        raise TypeError("it has no hook; mark each with @meshkit_host.plugins.hookimpl")
    for hook in hooks:
        waits = inspect.iscoroutinefunction(getattr(PluginHooks, hook.name))
        if any(inspect.iscoroutinefunction(i.function) != waits for i in hook.get_hookimpls()):
            raise TypeError(f"{hook.name} must be written with `{'async ' if waits else ''}def`")
    routers = list(manager.hook.meshkit_routes() or ())
    routes = [route for router in routers for route in router.routes]
    if not all(map(is_guarded, routes)):
        raise TypeError("every route must be declared on a meshkit_host.plugins.router")
    get_openapi(title=name, version="0", routes=routes)  # Or it would break the whole document.
    return _Plugin(name, manager.hook, routers)


async def _keep_running(plugin: _Plugin, host: PluginHost) -> None:
    join_lane(plugin.lane)
    pause = _FIRST_PAUSE
    while True:
        try:
            await plugin.hooks.meshkit_run(host=host)
            return
        except (Exception, SystemExit) as exc:
            if BaseExceptionGroup("", [exc]).split(StoreError)[1] is None:
                pause = _FIRST_PAUSE  # The database is away or full: no fault of the plugin's.
            else:
                _report("plugin's background work failed", plugin.name)
        await anyio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)


def _report(what: str, plugin: str, **fields: str) -> None:
    log.exception(what, extra={"fields": {"plugin": plugin, **fields}})
