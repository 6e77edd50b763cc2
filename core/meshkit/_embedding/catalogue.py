"""What can be learnt without starting a conversation: providers, their state, their history."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._adapting.hooks import SignIn, StoredConversation
from meshkit._base.blocking import background_loop
from meshkit._base.errors import InvalidOption, ProviderError
from meshkit._reading.history import History
from meshkit._reading.kept_journals import kept_conversations
from meshkit._runner.arguments import as_path
from meshkit._runner.options import describe_launch
from meshkit._runner.transports.child import has_program
from meshkit._schema.events import Event
from meshkit._schema.options import ProgramOptions, StrPath
from meshkit._system.process import find_program, probe


@dataclass(frozen=True, kw_only=True)
class ProviderStatus:
    """Whether a provider's program is installed and signed in, and what it supports."""

    name: str
    label: str
    command: tuple[str, ...]
    path: str | None
    """Where the program is, or None if there is none."""
    installed: bool
    """Whether the program was found, or the agent needs none on this machine."""
    version: str | None
    sign_in: SignIn
    controls: frozenset[str]
    features: frozenset[str]
    install_hint: str | None


def provider_status(provider: str | Adapter, **options: Unpack[ProgramOptions]) -> ProviderStatus:
    """Ask the program for its version and sign-in. This blocks, and spends nothing."""
    adapter = load_adapter(provider)
    launch = describe_launch(adapter, **_checked(options))
    driver = adapter._driver(launch)
    local = has_program(adapter, launch)
    path = find_program(launch, launch.command[0]) if local and launch.command else None
    installed = path is not None or not local
    version, sign_in = None, SignIn("unknown")
    try:
        if path and adapter.provider.version_args is not None:
            answer = probe(launch, *adapter.provider.version_args)
            lines = answer.stdout.strip().splitlines() if answer.returncode == 0 else []
            version = lines[0][:200] if lines else None
        if installed:
            sign_in = adapter._call("sign_in", SignIn, launch=launch) or sign_in
    except ProviderError as exc:
        sign_in = SignIn("unknown", detail=str(exc))
    return ProviderStatus(
        name=adapter.name,
        label=adapter.provider.label or adapter.name,
        command=launch.command,
        path=path,
        installed=installed,
        version=version,
        sign_in=sign_in,
        controls=adapter._controls(driver),
        features=adapter._features(driver),
        install_hint=adapter.provider.install_hint,
    )


def list_conversations(
    provider: str | Adapter, **options: Unpack[ProgramOptions]
) -> list[StoredConversation]:
    """Return the conversations that were held in `cwd`, newest first. This blocks."""
    adapter = load_adapter(provider)
    launch = describe_launch(adapter, **_checked(options))
    listed: Any = adapter._call("conversations", object, launch=launch)
    found: Iterable[StoredConversation] = kept_conversations(launch) if listed is None else listed
    return sorted(found, key=lambda conversation: conversation.updated_at, reverse=True)


def open_history(
    provider: str | Adapter,
    conversation: str | None = None,
    *,
    file: StrPath | None = None,
    **options: Unpack[ProgramOptions],
) -> History:
    """Open a conversation's settled history, by its id or from a file of the provider's."""
    if bool(conversation) == (file is not None):
        raise InvalidOption("give either a conversation or a file")
    adapter = load_adapter(provider)
    launch = describe_launch(adapter, resume=conversation, **_checked(options))
    return History(adapter, launch, conversation or as_path("file", file or ""))


def read_history(
    provider: str | Adapter,
    conversation: str | None = None,
    *,
    file: StrPath | None = None,
    **options: Unpack[ProgramOptions],
) -> list[Event]:
    """Return every event of `open_history`, oldest first. This blocks."""
    history = open_history(provider, conversation, file=file, **options)
    with background_loop() as loop:
        return loop.run(history.events)


def _checked(options: ProgramOptions) -> ProgramOptions:
    """Return the options, unless one of them matters only to a launch."""
    # A host reads a member's conversations from their private store.
    if unknown := options.keys() - {*ProgramOptions.__annotations__, "private_conversations"}:
        known = ", ".join(ProgramOptions.__annotations__)
        raise InvalidOption(f"there is no option {min(unknown)!r} here; the options are {known}")
    return options
