"""The team of `meshkit demo`. Its agents have no model, and follow the rules in their souls."""

from pathlib import Path

import anyio

from meshkit.client import Client
from meshkit_host.cli._errors import CommandError

PROJECT, SESSION = "shop", "prices"
PLACE = f"{PROJECT}/{SESSION}"
_LONGEST_WAIT = 120
_A_DAY = 86400

_PRICES = "item,price\ntea,4.50\ncoffee,-3.20\ncocoa,3.80\n"
_REQUEST = "@ada A customer was paid to take our coffee. Please find out why."
_TASKS = {
    "find": ("Find the bad price", "ada"),
    "review": ("Review the findings", "bob"),
    "fix": ("Correct the price list", "bob"),
    "announce": ("Tell the customer", None),
}
_SOULS = {
    "ada": """\
You are Ada. You investigate.

On "find out why":
  [[think A payment to a customer suggests a negative price.]]
  [[run grep -n ',-' prices.csv | tee "$MONAD_SESSION_WORKSPACE/findings.txt"]]
  [[say Coffee has a negative price. @bob please review findings.txt in the session's folder.]]
On "how is it going":
  [[run cat prices.csv]]
  [[say I found the bad price, and Bob has the fix. My tool call shows the list as it is now.]]
On "price list is corrected":
  [[run ! grep ',-' prices.csv]]
  [[say Thank you, Bob. I have checked the list again, and my tool call shows what is left.]]
""",
    "bob": """\
You are Bob. You review and repair.

On "please review":
  [[say Ada is right: the minus sign is a typing mistake.]]
  [[run cat "$MONAD_SESSION_WORKSPACE/findings.txt" && sed -i.bak 's/,-/,/' prices.csv]]
  [[say @ada The price list is corrected, if that was allowed. Would you check?]]
""",
}


async def stage(client: Client, folder: Path) -> None:
    """Set the team to work, and return once Bob waits for an approval."""
    work, agents_home = folder / PROJECT, folder / "agents"
    work.mkdir()
    agents_home.mkdir()
    (work / "prices.csv").write_text(_PRICES)
    project = await client.projects.create(PROJECT, cwd=work)
    session = (await client.projects.create_session(project.id, SESSION)).id
    members: dict[str | None, str] = {}
    for name, soul in _SOULS.items():
        approvals = "all" if name == "ada" else "ask"
        settings = {"instructions": soul, "approvals": approvals, "approval_timeout": _A_DAY}
        env = {"HOME": str(agents_home)}
        await client.agents.put(name, provider="demo", env=env, settings=settings)
        members[name] = (await client.members.add(session, name)).member.id
    for text, assignee in _TASKS.values():
        await client.plan.add(session, text, assignee=members.get(assignee))
    message = await client.sessions.post(session, _REQUEST)
    with anyio.move_on_after(_LONGEST_WAIT):
        while not (fan_out := await client.deliveries.fan_out(session, message)).settled:
            if any(one.pending_approval_count for one in await client.runtimes.list()):
                return
            await anyio.sleep(0.05)
    causes = [one.error_summary for one in fan_out.deliveries if one.error_summary]
    raise CommandError(
        f"the sample team did not get to work ({'; '.join(causes) or 'no cause was given'}); "
        "try `meshkit run demo hello`"
    )
