"""Signs in to an ACP agent by one of the methods that it lists.

This runs as a script on the user's terminal, with the agent's command as its arguments.
"""

import json
import os
import subprocess
import sys
from typing import Any

Json = dict[str, Any]


def _main(command: list[str]) -> None:
    agent = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    try:
        can = {"auth": {"terminal": True}, "_meta": {"terminal-auth": True}}
        offer = _call(agent, "initialize", protocolVersion=1, clientCapabilities=can)
        method = _choose(offer.get("authMethods") or [])
        if (on_terminal := _terminal_part(method)) is None:
            _call(agent, "authenticate", methodId=method["id"])
            return
    finally:
        agent.terminate()
    program = [on_terminal["command"]] if "command" in on_terminal else command
    env = os.environ | (on_terminal.get("env") or {})
    sys.exit(subprocess.call([*program, *(on_terminal.get("args") or ())], env=env))


def _terminal_part(method: Json) -> Json | None:
    """Return the `args` of a method that runs on a terminal, in ACP's form or the older one."""
    older: Json | None = (method.get("_meta") or {}).get("terminal-auth")
    return method if method.get("type") == "terminal" else older


def _choose(methods: list[Json]) -> Json:
    if not methods:
        sys.exit("The agent lists no way to sign in. Give it its key with --env.")
    by_number = {str(number): method for number, method in enumerate(methods, 1)}
    for number, method in by_number.items():
        text = ": ".join(filter(None, (method.get("name"), method.get("description"))))
        print(f"{number}. {''.join(filter(str.isprintable, text))}")
    chosen = "1" if len(methods) == 1 else ""
    while chosen not in by_number:
        chosen = input(f"Sign in with (1 to {len(methods)}): ").strip()
    return by_number[chosen]


def _call(agent: "subprocess.Popen[str]", method: str, /, **params: Any) -> Json:
    def send(**frame: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **frame}), file=agent.stdin, flush=True)

    send(id=method, method=method, params=params)
    for line in agent.stdout or ():
        try:
            frame = json.loads(line)
        except ValueError:
            print(line, end="")  # Some agents print the address to visit here.
            continue
        match frame:
            case {"method": _, "id": key}:
                send(id=key, error={"code": -32601, "message": "Method not found"})
            case {"error": dict(error)}:
                detail = f" ({error['data']})" if error.get("data") else ""
                sys.exit(f"The agent refused to {method}: {error.get('message')}{detail}")
            case {"result": result}:
                return result if isinstance(result, dict) else {}
    sys.exit(f"The agent ended before it answered {method}.")


if __name__ == "__main__":
    try:
        _main(sys.argv[1:])
    except (EOFError, BrokenPipeError):
        sys.exit("The sign-in was cut off.")
    except KeyboardInterrupt:
        sys.exit(130)
