"""What one member costs the machine, with each real provider on the scripted model."""

import functools

from benchmarks.host_servers import meshkit_serve
from benchmarks.measure import interleaved
from meshkit.testing import scripted_model
from tests.adapters.real import Real

PROVIDERS = ["claude-code", "codex", "pi", "gemini", "opencode", "qwen"]


def answer(client, project, agent):
    session = client.projects.create_session(project, agent).id
    client.members.add(session, agent)
    message = client.sessions.post(session, "[[say yes]]")
    found = client.deliveries.fan_out(session, message, wait=True)
    assert [reply.text for reply in found.replies] == ["yes"], found


def first_turn(provider, model):
    with meshkit_serve() as (_, home, host, client):
        (folder := home / provider).mkdir()
        real = Real(provider, folder, model)
        program, *arguments = [*(real.offline.command or [None]), *real.offline.args]
        how = {"command": program, "args": arguments, "env": real.env}
        client.agents.put("ada", provider=provider, **how)
        project = client.projects.create("benchmark", cwd=real.cwd).id
        client.agents.put("bob", provider="demo")
        answer(client, project, "bob")  # What the host opens only once isn't a member's cost.
        files, before = host.num_fds(), set(host.children(recursive=True))
        answer(client, project, "ada")
        tree = set(host.children(recursive=True)) - before
        return {
            "Memory, MB": sum(process.memory_full_info().pss for process in tree) / 2**20,
            "CPU seconds to start": sum(sum(process.cpu_times()[:4]) for process in tree),
            "The host's open files": host.num_fds() - files,
        }


def main():
    with scripted_model() as model:
        results = interleaved(
            {name: functools.partial(first_turn, name, model) for name in PROVIDERS}
        )
    columns = list(results[PROVIDERS[0]])
    print("\n### One member, after its first turn\n")
    print("| Provider |", " | ".join(columns), "|\n| --- |" + " ---: |" * len(columns))
    for name, figures in results.items():
        print(f"| `{name}` |", " | ".join(f"{figures[c]:.3g}" for c in columns), "|", flush=True)
