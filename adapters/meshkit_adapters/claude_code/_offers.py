"""What Claude Code says of itself in the handshake: its models, commands and permission mode."""

import re
from collections.abc import Iterator

import meshkit as mk

from ._messages import as_blocks

_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|\Z)")


class Offers:
    """The answer to `initialize`, kept up to date."""

    def __init__(self, handshake: mk.Json) -> None:
        self._handshake = handshake

    @property
    def usual_mode(self) -> str:
        """The permission mode to which plan mode returns."""
        mode = self._handshake.get("current_permission_mode")
        return mode if isinstance(mode, str) and mode != "plan" else "default"

    def update(self, **lists: object) -> None:
        """Replace lists that the program has sent anew."""
        self._handshake |= lists

    def models(self) -> list[mk.Model]:
        """List the models by their aliases, which follow new releases."""
        return [
            mk.Model(each["value"], each["displayName"], each.get("supportedEffortLevels") or ())
            for each in self._listed("models")
        ]

    def announce(self, model: str | None) -> Iterator[mk.ModelInUse]:
        """Name a model by the vendor's id, with no mark of a longer context such as `[1m]`."""
        aliases = {each.get("value"): each.get("resolvedModel") for each in self._listed("models")}
        if name := aliases.get(model or "default") or model:
            yield mk.ModelInUse(name.partition("[")[0])

    def commands(self) -> list[mk.Command]:
        """List the slash commands, skills among them."""
        return [mk.Command(c["name"], c.get("description") or "") for c in self._listed("commands")]

    def lacks_command(self, prompt: str) -> bool:
        """Whether the prompt begins with a `/word` that is none of the listed commands."""
        if not (word := _COMMAND.match(prompt)) or not (commands := self._listed("commands")):
            return False
        return not any(word[1] in (c.get("name"), *(c.get("aliases") or ())) for c in commands)

    def _listed(self, name: str) -> list[mk.Json]:
        return as_blocks(self._handshake.get(name))
