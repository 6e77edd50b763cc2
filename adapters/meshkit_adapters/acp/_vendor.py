"""An adapter for a program that speaks ACP, as a declaration."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import meshkit as mk

from .._settings_files import read_object, values_of
from ._driver import AcpDriver
from ._quirks import AcpQuirks, RemarksProjector
from ._usage import Meter


@dataclass(frozen=True, kw_only=True, eq=False)
class AcpVendor:
    """Declares a program that speaks ACP. Assign it to `meshkit_hooks` in the adapter's module.

    A hook that the module defines as well comes first.
    """

    provider: mk.Provider
    """The program, the variables that it may inherit, and its features."""
    args: Sequence[str] = ()
    """The arguments that make it speak ACP."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Variables to set for it. `{folder}` stands for its folder."""
    flags: Mapping[str, str] = field(default_factory=dict)
    """The flags that take `model`, `reasoning_effort` and each of `roots`, if ACP doesn't."""
    controls: Iterable[str] | None = None
    """The controls that it honours. None means all that ACP has."""

    folder: str | Callable[[mk.Launch], Path] | None = None
    """Where it keeps its state, from the home. With None, it gets a home of its own."""
    folder_variable: str | None = None
    """The variable that names another such folder."""
    protected: Sequence[str] = ()
    """What in the folder would run code later, and so stays read-only."""
    rotating: Mapping[str, str] = field(default_factory=dict)
    """For a protected JSON file, the key of a token that the program must be able to renew in it.
    While the file holds that key, it is writable."""
    first_files: Mapping[str, str] = field(default_factory=dict)
    """Texts for the protected files that it can't start without writing, if they are missing."""
    hidden: Sequence[str] = ()
    """What in the folder an agent must not read."""
    conversations: Sequence[str] = ()
    """Where in the folder it stores conversations. Each member of a team gets its own."""
    instructions: Sequence[str] = ()
    """The names of the files that it reads in the folders above the working directory."""
    skills: Sequence[str] = ()
    """What else it reads, from the home."""
    prepare: Callable[[mk.Launch], mk.Launch] = lambda launch: launch
    """Adds to a launch what depends on the user's settings."""

    hosts: Sequence[str] | Callable[[mk.Launch], Iterable[str | None]] = ()
    """Its model and sign-in hosts, which a network limit always allows."""
    base_urls: Sequence[str] = ()
    """The variables that name further ones."""
    keys: Sequence[str] = ()
    """The variables that sign it in."""
    subscription: str | None = None
    """The file in the folder that holds the sign-in of a subscription."""
    key_files: Sequence[str] | None = None
    """The only files in the folder that may hold a key. None means that one may be anywhere."""

    quirks: AcpQuirks = field(default_factory=AcpQuirks)

    def folder_of(self, launch: mk.Launch) -> Path:
        """Return the folder in which the program keeps its state."""
        if named := launch.env.get(self.folder_variable or ""):
            return launch.cwd / named
        return self.folder(launch) if callable(self.folder) else launch.home / (self.folder or "")

    @mk.hookimpl
    def meshkit_provider(self) -> mk.Provider:
        return self.provider

    @mk.hookimpl
    def meshkit_driver(self, launch: mk.Launch) -> mk.Driver:
        return (_TextDriver if self.quirks.drops_images else _VendorDriver)(launch, self)

    @mk.hookimpl
    def meshkit_projector(self, driver: AcpDriver) -> mk.Projector:
        return driver.projector.project

    @mk.hookimpl
    def meshkit_controls(self) -> frozenset[str] | None:
        return None if self.controls is None else frozenset(self.controls)

    @mk.hookimpl
    def meshkit_working_roots(self, launch: mk.Launch) -> mk.Launch:
        launch = self.prepare(launch)
        if self.folder is None:
            return launch.model_copy(update={"own_home": launch.provider})
        folder = self.folder_of(launch)
        for name, text in self.first_files.items() if launch.confined else ():
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with (folder / name).open("x", encoding="utf-8") as file:
                    file.write(text)
        above = (place / name for place in launch.cwd.parents for name in self.instructions)
        renewed = {
            name
            for name, key in self.rotating.items()
            if any(values_of(read_object(folder / name), key))
        }
        added = {
            "state": [folder],
            "protected": [folder / name for name in self.protected if name not in renewed],
            "hidden": map(folder.joinpath, self.hidden),
            "conversation_folders": map(folder.joinpath, self.conversations),
            "read": [*map(launch.home.joinpath, self.skills), *above],
        }
        update = {name: (*getattr(launch, name), *paths) for name, paths in added.items()}
        return launch.model_copy(update=update)

    @mk.hookimpl
    def meshkit_hosts(self, launch: mk.Launch) -> Iterator[str | None]:
        launch = self.prepare(launch)
        yield from self.hosts(launch) if callable(self.hosts) else self.hosts
        yield from map(launch.env.get, self.base_urls)

    @mk.hookimpl
    def meshkit_sign_in(self, launch: mk.Launch) -> mk.SignIn:
        folder = self.folder_of(launch)
        if self.subscription and (folder / self.subscription).is_file():
            return mk.SignIn("authenticated", "subscription", "it has a saved sign-in")
        if key := next(filter(launch.env.get, self.keys), None):
            return mk.SignIn("authenticated", "key", f"{key} is set")
        key_files = (Path(os.path.normpath(folder / name)) for name in self.key_files or ())
        if self.key_files is None or any(path.exists() for path in key_files):
            return mk.SignIn("unknown", detail="no key is set; it may have saved one")
        return mk.SignIn("unauthenticated", detail=f"run `meshkit login {launch.provider}`")


class _VendorDriver(AcpDriver):
    def __init__(self, launch: mk.Launch, vendor: AcpVendor) -> None:
        super().__init__(launch, RemarksProjector(vendor.quirks))
        self._vendor = vendor
        self._meter = Meter(vendor.quirks.usage, resumed=bool(launch.resume))

    def spawn(self) -> mk.Spawn:
        launch, vendor, flags = self.launch, self._vendor, []
        for option, flag in vendor.flags.items():
            values = launch.roots if option == "roots" else [getattr(launch, option)]
            flags += [f"{flag}={value}" for value in values if value]
        folder = str(vendor.folder_of(launch))
        env = {name: text.replace("{folder}", folder) for name, text in vendor.env.items()}
        return mk.Spawn([*launch.command, *vendor.args, *flags, *launch.args], env)

    def configure(self, opened: mk.Json) -> mk.Steps:
        if "model" not in self._vendor.flags:
            yield from super().configure(opened)

    def _initial_effort(self) -> str | None:
        return None if "reasoning_effort" in self._vendor.flags else self.launch.reasoning_effort

    def _note_usage(self, update: mk.Json) -> mk.Steps:
        estimated = self._vendor.quirks.estimates_context
        return super()._note_usage(update | {"used": None} if estimated else update)


class _TextDriver(_VendorDriver):
    send_with_images = mk.Driver.send_with_images
