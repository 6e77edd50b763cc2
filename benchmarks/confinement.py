"""What the sandbox and the checks of the work tree cost, beside the last release."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import CHECKOUT, FIREHOSE, RELEASE, export_release, interleaved, python_path

FOLDERS, FILES_IN_EACH, TURNS = 2_000, 10, 20
TARGET = 0.1
# CPU time counts the process, and all that it has started: git, bubblewrap and the fake agent.
CALLER = f"""
import json, resource, statistics, sys, meshkit

def cpu():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)

def launch(turns):
    start = cpu()
    with meshkit.connect_sync("claude-code", command=sys.argv[1:], sandbox="require") as agent:
        for _ in range(turns):
            agent.send("count=1").wait()
    return cpu() - start

first = launch(0)
none, one = (statistics.median(launch(turns) for _ in range(3)) for turns in (0, 1))
more = launch(1 + {TURNS})
turns = {{"first turn": one - none, "turn": (more - one) / {TURNS}}}
print(json.dumps({{"first launch": first, "launch": none, **turns}}))
"""
FIGURES = {
    "launch": "A launch and its stop",
    "first launch": "The same as a process's first, with its imports",
    "first turn": "The first turn",
    "turn": "A later turn",
}


def make_tree(top):
    for number in range(FOLDERS):
        (folder := top / f"src/{number // 50}/{number}").mkdir(parents=True)
        for name in range(FILES_IN_EACH):
            (folder / f"{name}.py").touch()
    (top / ".claude").mkdir()
    (top / ".claude/settings.json").write_text("{}")
    commit = "git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm first"
    subprocess.run(f"git init -q && git add . && {commit}", shell=True, cwd=top, check=True)
    time.sleep(2)  # A folder that has only just changed is listed at every check.


def measure(checkout, tree, home):
    home.mkdir(exist_ok=True)
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONPATH": python_path(checkout)}
    command = [sys.executable, "-c", CALLER, sys.executable, FIREHOSE]
    return json.loads(subprocess.check_output(command, env=env, cwd=tree))


def main():
    with tempfile.TemporaryDirectory() as temporary:
        tree, release = Path(temporary, "tree"), export_release(Path(temporary, "release"))
        make_tree(tree)
        contenders = {
            name: functools.partial(measure, checkout, tree, Path(temporary, f"home-{name}"))
            for name, checkout in {"ours": CHECKOUT, "theirs": release}.items()
        }
        for run in contenders.values():
            run()  # This compiles its modules, and lists the tree for the first time.
        ours, theirs = interleaved(contenders).values()
    print(f"\n### Confinement, in a tree of {FOLDERS * FILES_IN_EACH:,} files\n")
    print(f"| CPU seconds | meshkit | {RELEASE} | Added | Target | Result |")
    print("| --- | ---: | ---: | ---: | --- | --- |")
    for key, figure in FIGURES.items():
        added = ours[key] - theirs[key]
        cells = [figure, *(f"{value:.3f}" for value in (ours[key], theirs[key], added))]
        result = "met" if added <= TARGET else "**missed**"
        print("|", " | ".join([*cells, f"at most {TARGET}", result]), "|")
