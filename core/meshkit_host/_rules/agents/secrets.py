"""An agent's secrets: masked in every reply, and encrypted in the records."""

from collections.abc import Iterator
from typing import Any

from meshkit.wire import MASK, Profile
from meshkit_host._base.errors import Invalid
from meshkit_host._store.encryption import Cipher
from meshkit_host._store.schema import Json


def masked(agent: Profile) -> Profile:
    """Return the agent with its variables masked, and its MCP servers' variables and headers."""
    document = agent.model_dump()
    for _, values in _secret_maps(document):
        values |= {name: MASK for name, value in values.items() if value is not None}
    return Profile.model_validate(document)


def unmasked(agent: Profile, stored: Profile | None) -> Profile:
    """Return the agent with the stored value wherever it has the mask."""
    document = agent.model_dump()
    kept = dict(_secret_maps(stored.model_dump())) if stored else {}
    for place, values in _secret_maps(document):
        for name in [name for name, value in values.items() if value == MASK]:
            if name not in kept.get(place, {}):
                raise Invalid(
                    f"{place}.{name} is masked, and no value is stored; send the value",
                    details={"field": place},
                )
            values[name] = kept[place][name]
    return Profile.model_validate(document)


def split_off_secrets(cipher: Cipher, profile: Json) -> tuple[Json, str | None]:
    """Return a dumped `Profile` without what may hold a secret, and that part encrypted.

    It takes more than a reply masks, since keys also end up in arguments and servers' URLs.
    """
    rest = dict(profile)
    secret = {name: rest.pop(name) for name in ("env", "args") if rest.get(name)}
    if (settings := dict(rest.get("adapterSettings") or {})).get("mcpServers"):
        secret["mcpServers"] = settings.pop("mcpServers")
        rest["adapterSettings"] = settings
    return rest, cipher.encrypt(secret) if secret else None


def with_secrets(cipher: Cipher, rest: Json, encrypted: str | None) -> Profile:
    """Return the agent whose two parts `split_off_secrets` gave."""
    secret = cipher.decrypt(encrypted) if encrypted else {}
    if servers := secret.pop("mcpServers", None):
        secret["adapterSettings"] = rest["adapterSettings"] | {"mcpServers": servers}
    return Profile.model_validate(rest | secret)


def _secret_maps(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, str | None]]]:
    yield "env", document.get("env", {})
    for name, server in document.get("adapterSettings", {}).get("mcpServers", {}).items():
        for field in ("env", "headers"):
            yield f"mcpServers.{name}.{field}", server[field]
