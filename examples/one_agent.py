"""Run one agent with no server, and decide in code which of its tools may run."""

import meshkit as mk


def only_echo(approval: mk.Approval) -> bool:
    return approval.summary == "echo hello"


# The demo agent has no model, and obeys directives. Try "claude-code" with a prompt in prose.
with mk.connect_sync("demo", approvals=only_echo) as agent:
    for event in agent.send("[[run echo hello]] [[run echo goodbye]]"):
        if event.kind == "tool-call":
            print(event.approval, event.tool.input)
