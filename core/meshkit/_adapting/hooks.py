"""The hooks that an adapter implements, and what they return. Only the driver is required."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pluggy

from meshkit._adapting.driver import Driver
from meshkit._adapting.transport import Transport
from meshkit._schema.options import Feature
from meshkit._schema.parts import Json, Part, Projector

if TYPE_CHECKING:
    from meshkit._schema.launch import Launch

HOOK_VERSION = 1
hookimpl = pluggy.HookimplMarker("meshkit")
_hookspec = pluggy.HookspecMarker("meshkit")(firstresult=True)


@dataclass(frozen=True, kw_only=True)
class Provider:
    """What meshkit can know of a provider without starting it."""

    label: str | None = None
    command: Sequence[str] | None = None
    """The default program. None means the provider's name; empty, that the user must give one."""
    install_hint: str | None = None
    install_url: str | None = None
    env: Sequence[str] = ()
    """Variables that the program may inherit. `*` is a wildcard."""
    features: frozenset[Feature] = frozenset()
    """An option that isn't listed is refused before launch. `images` follows from the driver."""
    version_args: Sequence[str] | None = ("--version",)
    login_args: Sequence[str] | None = None
    """The arguments that run the program's own sign-in on a terminal."""
    hook_version: int = 1
    reports_usage: bool = True
    """If the program never says what it spends, a budget of tokens or cost is refused."""


@dataclass(frozen=True)
class SignIn:
    """Whether a provider's program is signed in, and by which method."""

    state: Literal["authenticated", "unauthenticated", "unknown"]
    method: Literal["subscription", "key"] | None = None
    detail: str = ""
    """One line for a person. It must hold no credential."""


@dataclass(frozen=True)
class StoredConversation:
    """A conversation in a provider's own store. Pass its `ref` as `resume` to carry it on."""

    ref: str
    updated_at: datetime
    title: str | None = None
    cwd: Path | None = None


@dataclass
class HistoryEntry:
    """One stored record, and the parts that it projects to."""

    data: bytes
    identity: str
    """Names the record for good, such as its own id or its offset."""
    frame: Json = field(default_factory=dict)
    """The parsed record, for the adapter's own use."""
    parts: list[Part] = field(default_factory=list)
    at: str | None = None


@dataclass
class HistoryPage:
    """A stretch of history, oldest first, that projects on its own: whole turns, as a rule.

    It may be longer or shorter than the limit; meshkit cuts it to size.
    """

    entries: list[HistoryEntry]
    earlier: str | None = None
    """The token of the stretch before this one."""
    followed: bool = False
    """Set by `read_jsonl` when the next record opens a turn, so the last one here has ended."""
    coverage: Literal["exact", "settled"] = "settled"


@dataclass(frozen=True, kw_only=True)
class Offline:
    """How to run a provider with no account and no network, for the conformance suite."""

    env: Mapping[str, str] = field(default_factory=dict)
    command: Sequence[str] = ()
    args: Sequence[str] = ()
    prompts: Mapping[str, str] | None = None
    """Prompts by situation. None means that the scripted model's directives do."""
    not_stored: frozenset[str] = frozenset()
    """What shows live but never in history: event kinds; `"interrupted"`, `"failed"`, `"denied"`
    or `"steered"` for such turns; or `"ids"`, if events can be matched by their content alone."""


class Hooks:
    @_hookspec
    def meshkit_provider(self) -> Provider | None:
        """Describe the provider."""

    @_hookspec
    def meshkit_driver(self, launch: "Launch") -> Driver | None:
        """Make the driver of one runtime."""

    @_hookspec
    def meshkit_transport(self, launch: "Launch") -> Transport | None:
        """Make the transport of one runtime. None means the process of the driver's `Spawn`."""

    @_hookspec
    def meshkit_projector(self, launch: "Launch", driver: Driver) -> Projector | None:
        """Make the projector of one runtime. It sees each frame just before the driver does."""

    @_hookspec
    def meshkit_history(
        self, launch: "Launch", conversation: str | Path, token: str, limit: int
    ) -> HistoryPage | None:
        """Read a stretch of a conversation, given by ref or as a file. Token "" is the latest.

        Raise `ConversationNotFound` or `HistoryError` rather than return an empty page.
        """

    @_hookspec
    def meshkit_conversations(self, launch: "Launch") -> Iterable[StoredConversation] | None:
        """List the stored conversations that were held in `launch.cwd`."""

    @_hookspec
    def meshkit_working_roots(self, launch: "Launch") -> "Launch | None":
        """Pass the roots to the provider, and name the paths that the sandbox needs.

        Those are `state`, `protected` and `conversation_folders`.
        """

    @_hookspec
    def meshkit_hosts(self, launch: "Launch") -> Iterable[str | None] | None:
        """Name the model and sign-in hosts, or their URLs, which a network limit always allows.

        Include the base URL that this launch uses. Read it from no file that an agent can write.
        """

    @_hookspec
    def meshkit_controls(self, launch: "Launch") -> frozenset[str] | None:
        """Narrow the controls that the driver's methods imply, for this launch."""

    @_hookspec
    def meshkit_sign_in(self, launch: "Launch") -> SignIn | None:
        """Say whether the program is signed in, without spending anything."""

    @_hookspec
    def meshkit_login(self, launch: "Launch") -> list[str] | None:
        """Give a command for `meshkit login` to run in the sandbox, in place of `login_args`."""

    @_hookspec
    def meshkit_offline(self, home: Path, model_url: str) -> Offline | None:
        """Configure the program under a throwaway `home` to use the scripted model."""
