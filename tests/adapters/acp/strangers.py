"""Runs and checks two agents that have no adapter, as docs/providers/acp.md tells a user to.

The arguments are the folder that they are installed in, and optionally the agents to try.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from meshkit.testing import leave_network, scripted_model

VIBE = """\
active_model = "scripted"
enable_telemetry = false
enable_update_checks = false
enable_connectors = false
experiments = { enable = false }
providers = [{ name = "offline", api_base = "{model_url}/v1", api_key_env_var = "OPENAI_API_KEY" }]
models = [
    { name = "scripted", provider = "offline", alias = "scripted", supports_images = true },
    { name = "other", provider = "offline", alias = "other", supports_images = true },
]
"""
CODEX = """\
model = "gpt-5.4"
model_provider = "offline"
sandbox_mode = "danger-full-access"
approval_policy = "untrusted"
analytics = { enabled = false }
features = { plugins = false, apps = false }

[model_providers.offline]
name = "offline"
base_url = "{model_url}/v1"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
AGENTS = {"vibe-acp": (".vibe", VIBE), "codex-acp": (".codex", CODEX)}
OWN_FAULTS = {
    "vibe-acp": {
        "history-agrees": "a replay leaves out the diff of a write that was denied",
        **dict.fromkeys(("compact", "compacts"), "it reports a compaction as a tool call"),
        **dict.fromkeys(
            ("mcp-servers", "tools", "output-schema"),
            "it doesn't offer the model an MCP server's tools as tools of their own",
        ),
    },
    "codex-acp": {
        "history-agrees": "a replay gives a call another name and kind than it had live",
        "compacts": "it reports a compaction as the model's text",
    },
}
"""By agent, the rules that it breaks by itself, and how."""


def meshkit(*arguments, home):
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OPENAI_API_KEY": "dummy"}
    command = ["meshkit", *map(str, arguments), "--env", "OPENAI_API_KEY"]
    return subprocess.run(command, env=env, cwd=home / "work", stdout=subprocess.PIPE, text=True)


def runs(program, home):
    folder, settings = AGENTS[program]
    (home / folder).mkdir()
    with scripted_model() as model:
        (home / folder / "config.toml").write_text(settings.replace("{model_url}", model.url))
        options = ["--command", program, "--root", home / folder, "--approve", "all"]
        done = meshkit("run", "acp", "[[run touch made]] [[say Hello.]]", *options, home=home)
    worked = done.returncode == 0 and "Hello." in done.stdout and (home / "work/made").exists()
    print(f"{program}: run {'passed' if worked else 'FAILED'}", flush=True)
    return worked


def conforms(program, home):
    """Returns whether the rules that are broken are just those that are the agent's own fault."""
    folder, settings = AGENTS[program]
    (file := home / "offline.toml").write_text(settings)
    options = ["--command", program, "--scripted", "--home-file", f"{folder}/config.toml={file}"]
    options += ["--timeout", 60, "--time-limit", 900, "--json"]
    report = json.loads(meshkit("check", "acp", *options, home=home).stdout)
    broken = {each["rule"]: each for each in report["results"] if each["status"] == "failed"}
    passed = sum(each["status"] == "passed" for each in report["results"])
    print(f"{program}: {passed} rules passed, {len(broken)} broken")
    for rule, result in broken.items():
        if cause := OWN_FAULTS[program].get(rule):
            print(f"  {rule} is the agent's own fault: {cause}")
        else:
            print(f"  {rule} is UNEXPLAINED: {result['detail']}", *result["frames"], sep="\n    ")
    for rule in OWN_FAULTS[program].keys() - broken.keys():
        print(f"  {rule} is listed as its fault, and isn't broken")
    return broken.keys() == OWN_FAULTS[program].keys() and not report["out_of_time"]


def main(installed, *programs):
    if not leave_network():
        sys.exit("real programs run only in a network namespace, and none can be made")
    ours = Path(shutil.which("meshkit")).parent
    folders = [ours, Path(installed, "bin"), Path(installed, "node_modules/.bin")]
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    results = []
    for program in programs or AGENTS:
        with tempfile.TemporaryDirectory() as home:
            Path(home, "work").mkdir()
            results += [runs(program, Path(home)), conforms(program, Path(home))]
    sys.exit(not all(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
