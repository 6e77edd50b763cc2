"""Finding an adapter by its entry point, and calling its hooks so that its faults stay its own."""

from __future__ import annotations

import functools
import importlib.metadata
from collections.abc import Generator
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy

from meshkit._adapting.driver import CONTROLS, Driver, overrides
from meshkit._adapting.hooks import HOOK_VERSION, Hooks, Provider
from meshkit._base.errors import AdapterBroken, AdapterNotFound, MeshkitError

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

_GROUP = "meshkit.adapters"
T = TypeVar("T")


class Adapter:
    """One provider's hooks. `plugin` is a module or any object that has them.

    meshkit makes these from entry points. Make one yourself to use an adapter that isn't installed.
    """

    def __init__(self, name: str, plugin: object) -> None:
        self.name = name
        self._manager = pluggy.PluginManager("meshkit")
        self._manager.add_hookspecs(Hooks)
        try:
            # The later comes first, so a module's own hooks go before those that it declares.
            if declared := getattr(plugin, "meshkit_hooks", None):
                self._manager.register(declared)
            self._manager.register(plugin)
            self._manager.check_pending()
        except pluggy.PluginValidationError as exc:
            raise AdapterBroken(f"the {name} adapter has a hook that doesn't fit: {exc}") from exc
        self.provider: Provider = self._call("provider", Provider) or Provider()
        if self.provider.hook_version != HOOK_VERSION:
            raise AdapterBroken(
                f"the {name} adapter targets hook version {self.provider.hook_version}, and this "
                f"meshkit has version {HOOK_VERSION}; upgrade the older of the two"
            )
        if not self._has("driver"):
            raise AdapterBroken(f"the {name} adapter has no meshkit_driver marked with @hookimpl")

    def __repr__(self) -> str:
        return f"Adapter({self.name!r})"

    @property
    def features(self) -> frozenset[str]:
        """The features that its provider declares, and those that meshkit builds on them."""
        declared: frozenset[str] = self.provider.features - {"tools"}
        return declared | {"output_schema", "tools"} if "mcp_servers" in declared else declared

    def _has(self, hook: str) -> bool:
        return bool(getattr(self._manager.hook, f"meshkit_{hook}").get_hookimpls())

    def _call(self, hook: str, expected: type[T], **arguments: object) -> T | None:
        where = f"the {self.name} adapter's meshkit_{hook}"
        try:
            result: Any = getattr(self._manager.hook, f"meshkit_{hook}")(**arguments)
            if isinstance(result, Generator):
                result = list(result)
        except MeshkitError:
            raise
        except (Exception, SystemExit) as exc:
            raise AdapterBroken(f"{where} raised {type(exc).__name__}: {exc}") from exc
        if result is not None and not isinstance(result, expected):
            raise AdapterBroken(
                f"{where} returned {type(result).__name__}, not {expected.__name__}"
            )
        return result

    def _driver(self, launch: Launch) -> Driver:
        if (driver := self._call("driver", Driver, launch=launch)) is None:
            raise AdapterBroken(f"the {self.name} adapter's meshkit_driver returned nothing")
        return driver

    def _controls(self, driver: Driver) -> frozenset[str]:
        implied = frozenset(name for name, method in CONTROLS.items() if overrides(driver, method))
        allowed: Any = self._call("controls", object, launch=driver.launch)
        return implied if allowed is None else implied & frozenset(allowed)

    def _features(self, driver: Driver) -> frozenset[str]:
        images = {"images"} if overrides(driver, "send_with_images") else set()
        return (self.features - {"images"}) | images


def provider_names() -> list[str]:
    """The providers that installed packages offer. No adapter is imported."""
    return sorted(importlib.metadata.entry_points(group=_GROUP).names)


def load_adapter(provider: str | Adapter) -> Adapter:
    """Return the adapter of the provider with this name, importing it if need be.

    Raises `AdapterNotFound` or `AdapterBroken`.
    """
    if isinstance(provider, Adapter):
        return provider
    offers = list(importlib.metadata.entry_points(group=_GROUP, name=provider))
    if not offers:
        raise AdapterNotFound(
            f"no adapter is named {provider!r}; installed: {', '.join(provider_names())}"
        )
    if len(offers) == 1:
        return _load(offers[0])
    # A stranger's package must neither replace a built-in provider nor put it out of use.
    built_in = [offer for offer in offers if _package(offer) == "meshkit"]
    if not built_in:
        packages = " and ".join(sorted(map(_package, offers)))
        raise AdapterBroken(f"{packages} both offer the provider {provider!r}; uninstall one")
    return _load(built_in[0])


def shadowed_packages(provider: str) -> list[str]:
    """Packages whose adapter is out of use because a built-in one has its name."""
    packages = [_package(o) for o in importlib.metadata.entry_points(group=_GROUP, name=provider)]
    return [name for name in packages if name != "meshkit"] if "meshkit" in packages else []


def _package(offer: importlib.metadata.EntryPoint) -> str:
    return offer.dist.name if offer.dist else offer.value


@functools.cache
def _load(offer: importlib.metadata.EntryPoint) -> Adapter:
    try:
        plugin = offer.load()
    except (Exception, SystemExit) as exc:
        raise AdapterBroken(
            f"the {offer.name} adapter ({_package(offer)}) can't be imported: "
            f"{type(exc).__name__}: {exc}"
        ) from exc
    return Adapter(offer.name, plugin)
