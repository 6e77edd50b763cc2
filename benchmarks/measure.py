"""What the benchmarks share: the fake agent, interleaved runs, and the table of results."""

import os
import statistics
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

RUNS = int(os.environ.get("MESHKIT_BENCHMARK_RUNS", "5"))
FIREHOSE = str(Path(__file__).with_name("firehose.py"))
CHECKOUT = Path(__file__).parents[1]
RELEASE = "3cd0196"
Figures = Mapping[str, float]


def export_release(folder: Path) -> Path:
    """Put the last release's files into a new folder, and return it."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    folder.mkdir()
    subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
    return folder


def python_path(checkout: Path) -> str:
    """Return the PYTHONPATH that takes meshkit from a checkout."""
    return os.pathsep.join(str(checkout / name) for name in ("core", "adapters", "plugins"))


def interleaved(contenders: Mapping[str, Callable[[], Figures]]) -> dict[str, Figures]:
    """Run the contenders in turn, so that a change in load hits all alike, and take medians."""
    runs: dict[str, list[Figures]] = {name: [] for name in contenders}
    for _ in range(RUNS):
        for name, run in contenders.items():
            runs[name].append(run())
    return {
        name: {figure: statistics.median(run[figure] for run in results) for figure in results[0]}
        for name, results in runs.items()
    }


def heading(title: str, peer: str) -> None:
    print(f"\n### {title}\n\n| Figure | meshkit | {peer} | Ratio | Target | Result |")
    print("| --- | ---: | ---: | ---: | --- | --- |", flush=True)


def row(
    figure: str, ours: float, theirs: float, bound: Literal["at least", "at most"], target: float
) -> None:
    ratio = round(ours / theirs, 2)
    met = ratio >= target if bound == "at least" else ratio <= target
    cells = [figure, _number(ours), _number(theirs), f"{ratio:.2f}", f"{bound} {target:g}"]
    print("|", " | ".join([*cells, "met" if met else "**missed**"]), "|", flush=True)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
