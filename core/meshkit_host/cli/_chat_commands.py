"""The slash commands that a chat carries out itself, alike for every provider."""

from collections.abc import Awaitable, Callable
from typing import cast, get_args

import meshkit as mk

HELP = "/model [NAME [EFFORT]], /mode default|plan and /compact change how it works."


async def run_chat_command(
    agent: mk.Agent, line: str, catch_up: Callable[[mk.Turn], Awaitable[None]] | None = None
) -> str | None:
    """Carry out the line if it is such a command, and return what to tell the user.

    `catch_up` waits until a turn that the command made is on the screen.
    """
    try:
        match line.split():
            case ["/model"]:
                return "\n".join(map(describe_model, await agent.models()))
            case ["/model", model]:
                await agent.configure(model=model)
                return f"The next turn uses {model}."
            case ["/model", model, effort]:
                await agent.configure(model=model, reasoning_effort=effort)
                return f"The next turn uses {model}, with the effort {effort}."
            case ["/mode", mode] if mode in get_args(mk.Mode):
                await agent.configure(mode=cast(mk.Mode, mode))
                return f"The next turn is in {mode} mode."
            case ["/compact"]:
                turn = await agent.compact()
                if catch_up:
                    await catch_up(turn)
                return "Done."
            case ["/model" | "/mode" | "/compact", *_]:
                return HELP
    except (mk.Unsupported, mk.InvalidOption, mk.ProviderRejected, mk.TurnFailed) as exc:
        return f"error: {exc}"
    return None


def describe_model(model: mk.Model) -> str:
    efforts = f" ({', '.join(model.reasoning_efforts)})" if model.reasoning_efforts else ""
    return f"{model.id}: {model.label}{efforts}"
