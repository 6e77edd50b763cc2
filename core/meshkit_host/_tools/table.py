"""Every tool. The routes, the MCP server and `meshkit tool` all follow from this."""

from meshkit_host._tools import access as granted
from meshkit_host._tools import audit, checkouts, diffs, messages, plan_and_memory, status, work
from meshkit_host._tools.declaring import MemberTool

TOOLS: dict[str, MemberTool] = {
    declared.name: declared
    for module in (messages, status, diffs, plan_and_memory, work, granted, audit, checkouts)
    for declared in vars(module).values()
    if isinstance(declared, MemberTool)
}
