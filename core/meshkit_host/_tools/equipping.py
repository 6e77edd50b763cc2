"""What a member's process is given to reach its tools."""

import sys
from pathlib import Path

from meshkit import Launch, McpServer
from meshkit_host._relay import relay
from meshkit_host._rules.runtimes.launch_plans import Prepared
from meshkit_host._tools.table import TOOLS

# With -P, no module that an agent leaves in its working directory runs in the server.
_SERVER_ARGUMENTS = ("-P", "-m", "meshkit_host._relay.mcp_server")


def equip(prepared: Prepared, runtime_id: str, socket: Path) -> Launch:
    launch = prepared.launch
    if prepared.grant is None:
        return launch
    variables = {
        relay.URL: f"{relay.SCHEME}{socket}",
        relay.RUNTIME: runtime_id,
        relay.TOKEN_FILE: str(prepared.grant.token_file),
    }
    changes = {"env": launch.env | variables, "visible": (*launch.visible, socket)}
    if "mcp_servers" in prepared.adapter.provider.features:
        server = McpServer(command=sys.executable, args=_SERVER_ARGUMENTS, env=variables)
        changes["mcp_servers"] = {relay.SERVER_NAME: server} | launch.mcp_servers
        changes["preapproved"] = {relay.SERVER_NAME: tuple(TOOLS)}
    return launch.model_copy(update=changes)
