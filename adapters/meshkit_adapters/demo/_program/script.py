"""What the agent does with a prompt, as a list of steps. docs/providers/demo.md lists the verbs."""

import re

Step = tuple[str, str]
"""A verb, and the rest of its directive."""

_OPENING = re.compile(r"\[\[(\w+) ?")
# The last two of a run of brackets, so that a directive may end in a list or in another directive.
_CLOSING = re.compile(r"\]\](?!\])")
_RULE = re.compile(r'^On "([^"\n]+)":(.*(?:\n[ \t].*)*)', re.MULTILINE)
_TOOL_VERBS = (
    *("run", "read", "write", "edit", "delete", "move", "call"),
    *("ask", "secret", "plan", "subagent", "background"),
)

_GREETING = """\
Hello! I am meshkit's demo agent. I have no model and need no account.

Things to try:
  meshkit run demo tour    see tools, an approval and a subagent
  meshkit run demo         chat with me
  meshkit providers        find the real agents on this machine"""

_TOUR = [
    ("think", "A tour should show each kind of event once."),
    ("present", "This is a demo tour. First comes a command, which needs your approval."),
    ("run", "echo Hello from the shell"),
    ("present", "Next I hand some work to a subagent."),
    ("subagent", "[[say I am a subagent, so my events nest under that call.]]"),
    ("notice", "Notices carry what an agent says about itself, such as a retry."),
    ("compact", "So far: a command and a subagent."),
    ("novel", ""),
    ("present", "That was every kind of event. `meshkit history demo` lists this conversation."),
]


def steps(prompt: str, instructions: str) -> list[Step]:
    if prompt.strip().lower() == "tour":
        return list(_TOUR)
    if prompt.split()[:1] == ["/compact"]:
        return [("compact", "Nothing was forgotten: the demo has no context to run out of.")]
    found = directives(prompt) or _cued(prompt, instructions) or [("present", _GREETING)]
    return [*found, ("say", "done")] if found[-1][0] in _TOOL_VERBS else found


def _cued(prompt: str, instructions: str) -> list[Step]:
    """The steps of the rule whose cue comes last, since a team's prompt ends with what is new."""
    heard = prompt.casefold()
    rules = {heard.rfind(cue.casefold()): rest for cue, rest in _RULE.findall(instructions)}
    rules[-1] = ""
    return directives(rules[max(rules)])


def directives(prompt: str) -> list[Step]:
    found: list[Step] = []
    end = 0
    while (start := _OPENING.search(prompt, end)) and (
        stop := _CLOSING.search(prompt, start.end())
    ):
        found.append((start[1], prompt[start.end() : stop.start()]))
        end = stop.end()
    return found
