"""Every tool. The routes, the MCP server and `meshkit tool` all follow from this."""

from meshkit_host._audit import tools as audit
from meshkit_host._grants import tools as granted
from meshkit_host._tools import keeping, standing, talking
from meshkit_host._tools.declaring import Tool
from meshkit_host._work import tools as work

TOOLS: dict[str, Tool] = {
    declared.name: declared
    for module in (talking, standing, keeping, work, granted, audit)
    for declared in vars(module).values()
    if isinstance(declared, Tool)
}
