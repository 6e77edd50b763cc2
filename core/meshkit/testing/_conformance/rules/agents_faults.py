"""Advice for somebody who checks a program through an adapter that they didn't write."""

_OWN_FAULT = "The agent's own fault"
_USUAL = "the frames show what it sent. Tell its makers."
_START = (
    "The program doesn't speak the protocol with these arguments, or it lacks its settings. Check "
    "--command, and give it variables with --env or files with --home-file."
)
_CAUSES = {
    "turns-end-once": "it doesn't answer a prompt, or goes on speaking after its answer.",
    "replies": "it sends remarks of its own as the model's text, or leaves the answer out.",
    "slash-is-text": "it takes the prompt for a command, or adds remarks to the model's text.",
    "failures-are-errors": "it answers a prompt that its model failed as if it had completed.",
    "history-agrees": "its replay differs from what it sent live. If it never stores such a thing, "
    "say so with --not-stored.",
    "interrupt": "it ignores a cancel, or doesn't answer the prompt as cancelled.",
    "approvals": "in this mode it runs a tool without asking. See whether it has a stricter one.",
    "mode": "in plan mode it writes without asking.",
    "compact": "it doesn't report a compaction in the protocol's way.",
    "compacts": "it doesn't report a compaction in the protocol's way.",
    "tools": "it doesn't offer an MCP server's tools, or doesn't name one when it asks to call it.",
    "tool-diffs": "its diffs aren't what happens to the files.",
    "typed-failures": "its errors don't pass on the model's HTTP status and message.",
}


def advice_on(rule: str) -> str:
    """Return the usual cause of breaking a rule, where the adapter is for a whole protocol."""
    return _START if rule == "starts" else f"{_OWN_FAULT}: {_CAUSES.get(rule, _USUAL)}"
