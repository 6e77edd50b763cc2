"""Real programs as members, on the scripted model."""

from tests.support import wait_until


def add_real_agent(team, real, **choice):
    """Add an agent under its provider's name, and return the id of its new member."""
    command, arguments = real.offline.command, real.offline.args
    program = {"args": [*command[1:], *arguments]} | ({"command": command[0]} if command else {})
    settings = {"sandbox": "require", "approvals": "all"}
    team.api.add_agent(real.provider, real.provider, settings, env=real.env, **program)
    joined = team.api.ok("POST", f"{team.path}/members", {"name": real.provider, **choice})
    return joined["member"]["id"]


def tell(team, prompts):
    """Set members to work at once, and return their answers.

    Each prompt is guidance, which only its member gets: the scripted model obeys all that it sees.
    """
    posted = [team.post("Go on", to=[to], ambientContext=text) for to, text in prompts.items()]

    def settled(message):
        return wait_until(
            lambda: (f := team.fan_out(message, wait=5))["settled"] and f, timeout=300
        )

    return [reply["text"] for message in posted for reply in settled(message)["replies"]]
