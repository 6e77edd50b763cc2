"""The team of `meshkit demo`. Its agents have no model, and follow the rules in their souls."""

import json
from pathlib import Path

import anyio

from meshkit.client import Client
from meshkit.wire import Todo
from meshkit_host.cli._errors import CommandError

PROJECT, SESSION = "shop", "prices"
PLACE = f"{PROJECT}/{SESSION}"
_LONGEST_WAIT = 120
_A_DAY = 86400

_APPROVALS = {"ada": "all", "bob": "ask"}
_PRICES = "item,price\ntea,4.50\ncoffee,-3.20\ncocoa,3.80\n"
_REQUEST = "@ada We paid a customer to take our coffee. Please find out why."
_TASKS = {
    "Find the bad price": "ada",
    "Correct the price list": "bob",
    "Write to the customer": None,
}


async def stage(client: Client, folder: Path) -> None:
    """Set the team to work, and return once Bob waits for an approval."""
    work, agents_home = folder / PROJECT, folder / "agents"
    work.mkdir()
    agents_home.mkdir()
    (prices := work / "prices.csv").write_text(_PRICES)
    project = await client.projects.create(PROJECT, cwd=work)
    session = (await client.projects.create_session(project.id, SESSION)).id
    members: dict[str | None, str] = {}
    for name in _APPROVALS:
        await client.agents.put(name, provider="demo")
        members[name] = (await client.members.add(session, name)).member.id
    tasks = [
        await client.plan.add(session, text, assignee=members.get(assignee))
        for text, assignee in _TASKS.items()
    ]
    for name, soul in _souls(prices, *tasks[:2]).items():
        settings = {"instructions": soul, "approvals": _APPROVALS[name], "approval_timeout": _A_DAY}
        env = {"HOME": str(agents_home)}
        await client.agents.put(name, provider="demo", env=env, settings=settings)
    await _until_an_approval_waits(client, session, await client.sessions.post(session, _REQUEST))


def _souls(prices: Path, find: Todo, fix: Todo) -> dict[str, str]:
    findings = '"$MONAD_SESSION_WORKSPACE/findings.txt"'
    ada = f"""\
You investigate.

On "find out why":
  [[think A payment to a customer suggests a negative price.]]
  [[run grep -n ',-' prices.csv | tee {findings}]]
  {_mark(find, "completed")}
  {_post("Coffee has a negative price. @bob please review findings.txt in our folder.", prices)}
On "check the list":
  [[run cat prices.csv]]
  {_post("Thank you, Bob. Here is the list as it stands now.", prices)}
On "how is it going":
  {_post("I found the bad price, and Bob took on the fix. Here is the list as it stands.", prices)}
"""
    bob = f"""\
You review and repair.

On "please review":
  {_post("That would explain it. I need approval to read the findings and correct the list.")}
  {_mark(fix, "in_progress")}
  [[run cat {findings} && sed -i.bak 's/,-/,/' prices.csv]]
  {_post("@ada I have done what I was allowed to. Would you check the list?")}
"""
    return {"ada": ada, "bob": bob}


def _post(text: str, *files: Path) -> str:
    return _call("project_post", text=text, attachments=[{"path": str(file)} for file in files])


def _mark(task: Todo, status: str) -> str:
    patch = {"status": status}
    return _call("project_plan_update", todoId=task.id, expectedVersion=task.version, patch=patch)


def _call(tool: str, **arguments: object) -> str:
    return f"[[call {tool} {json.dumps(arguments)}]]"


async def _until_an_approval_waits(client: Client, session: str, message: str) -> None:
    deadline = anyio.current_time() + _LONGEST_WAIT
    while not any(one.pending_approval_count for one in await client.runtimes.list()):
        fan_out = await client.deliveries.fan_out(session, message)
        if fan_out.settled or anyio.current_time() > deadline:
            causes = "; ".join(one.error_summary for one in fan_out.deliveries if one.error_summary)
            raise CommandError(
                f"the sample team did not get to work ({causes or 'no cause was given'}); "
                "try `meshkit run demo hello`"
            )
        await anyio.sleep(0.1)
