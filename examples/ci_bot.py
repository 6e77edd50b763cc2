"""A bot that fixes a ticket, on any provider: `python ci_bot.py PROVIDER "Fix ticket 7"`.

Run it in a project's folder. It may read anything, change only src/, and run only the tests.
"""

import sys
from pathlib import Path

import pydantic

import meshkit

TICKETS = {7: "add() in src/calc.py subtracts"}


class Review(pydantic.BaseModel):
    approved: bool
    remarks: list[str]


def ticket(number: int) -> str:
    """The text of a ticket."""
    return TICKETS[number]


def policy(ask: meshkit.Approval) -> bool:
    if ask.kind == "execute":
        return ask.command == "pytest -q"
    # Paths come with `..` and links resolved, and a move has both its ends.
    src = Path("src").resolve()
    inside = bool(ask.paths) and all(Path(path).is_relative_to(src) for path in ask.paths)
    return not ask.writes or inside


def fix(provider: str, prompt: str, **options) -> Review:
    """Have the agent act on the prompt, and print each change that it makes."""
    with meshkit.connect_sync(
        provider,
        approvals=policy,
        gate=True,
        tools=[ticket],
        output_type=Review,
        questions=lambda question: question.options[0].label,
        budget=meshkit.Budget(tokens=500_000),
        **options,
    ) as agent:
        turn = agent.send(prompt)
        for event in turn:
            if event.kind == "tool-call" and event.approval == "denied":
                print("refused:", event.tool.command or " ".join(event.tool.paths))
            elif event.kind == "tool-call":
                for change in event.tool.changes:
                    print(change.diff)
        if turn.failure and turn.failure.code == "rate-limited":
            print("try again at", turn.failure.retry_at)
        turn.raise_for_outcome()
        return turn.output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    review = fix(*sys.argv[1:])
    print(*review.remarks, sep="\n")
    sys.exit(0 if review.approved else 1)
