"""Run one target under atheris: `python -m tests.fuzz TARGET [libFuzzer's arguments]`."""

import random
import sys
import tempfile
from pathlib import Path

import atheris


def main(name, *arguments):
    with atheris.instrument_imports(include=["meshkit", "meshkit_adapters"]):
        from tests.fuzz import mutation, targets

        if name not in targets.NAMES:
            sys.exit(f"the targets are {', '.join(targets.NAMES)}")
        # What libFuzzer learns is kept for the next run, and what it finds lies beside that.
        kept = Path(".tools/fuzz", name)
        (kept / "corpus").mkdir(parents=True, exist_ok=True)
        home = tempfile.TemporaryDirectory(dir=kept)
        target = targets.make(name, Path(home.name).resolve())

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        if name not in targets.STORES or rng.random() < 0.1:
            return atheris.Mutate(data, max_size)
        return mutation.mutate(data, rng, target.words)[:max_size]

    max_bytes = 32 * 1024 if name in targets.STORES else 1024
    options = [f"-artifact_prefix={kept}/", f"-max_len={max_bytes}", "-timeout=10", *arguments]
    folders = [str(kept / "corpus"), str(targets.SEEDS / name)]
    if any(Path(argument).is_file() for argument in arguments):
        folders = []  # Only replay what was found.
    atheris.Setup([sys.argv[0], *folders, *options], target, custom_mutator=mutate)
    atheris.Fuzz()


main(*sys.argv[1:] or [""])
