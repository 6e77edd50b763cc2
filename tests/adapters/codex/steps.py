"""Directives for the scripted model that use Codex's own tools, and the user's files."""

import json

DIRECT = "gpt-5.5"
"""The one listed model that calls its tools itself. The others call them from scripts."""
NO_RETRIES = ["-c", "model_providers.scripted.stream_max_retries=0"]


def call(tool, **arguments):
    text = json.dumps(arguments).replace("[[", r"\u005b[").replace("]]", r"\u005d]")
    return f"[[call {tool} {text}]]"


def spawn(prompt, name="helper", **arguments):
    """Start a subagent of the default model's."""
    return call("spawn_agent", message=prompt, task_name=name, fork_turns="none", **arguments)


def delegate(prompt, name="helper", **arguments):
    return spawn(prompt, name, **arguments) + call("wait_agent")


def patch(*lines):
    return call("apply_patch", input="\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]))


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def configure(codex, top="", features="", tables=""):
    """Add to the user's `config.toml`, which ends in its table of features."""
    file = codex.home / ".codex/config.toml"
    file.write_text(f"{top}\n{file.read_text()}{features}\n{tables}\n")
