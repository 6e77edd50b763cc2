"""What the docs show to programs, as things and their traits, and the files that pin it.

A later release may add things and traits. Dropping one is a break, but for a trait that begins with
`needs:`, which names what a caller must give: there, adding one is the break.
"""

import sys
from pathlib import Path

from tests.compatibility import command_surface, http_surface, python_surface

SURFACES = {
    "python": python_surface.things,
    "http": http_surface.things,
    "commands": command_surface.things,
}


def pin_file(name):
    return Path(__file__).with_name("pinned") / f"{name}.txt"


def current(name):
    return {thing: set(traits) for thing, traits in SURFACES[name]()}


def pinned(name):
    lines = pin_file(name).read_text().splitlines() if pin_file(name).exists() else []
    parts = (line.partition(" | ") for line in lines)
    return {thing: set(traits.split()) for thing, _, traits in parts}


def breaks(before, after):
    for thing, traits in before.items():
        if thing not in after:
            yield f"{thing} is gone"
            continue
        for trait in sorted(traits ^ after[thing]):
            if trait.startswith("needs:") and trait not in traits:
                yield f"{thing} now {trait}"
            elif not trait.startswith("needs:") and trait in traits:
                yield f"{thing} has lost {trait}"


def pin(name, *, breaking):
    surface = current(name)
    if (broken := [*breaks(pinned(name), surface)]) and not breaking:
        advice = "If users gain by it, give the upgrade step in CHANGELOG.md and add --breaking."
        raise SystemExit("\n".join(["These would break users' programs:", *broken, advice]))
    lines = (f"{thing} | {' '.join(sorted(surface[thing]))}" for thing in sorted(surface))
    pin_file(name).write_text("".join(f"{line.removesuffix(' | ')}\n" for line in lines))


if __name__ == "__main__":
    for surface_name in SURFACES:
        pin(surface_name, breaking="--breaking" in sys.argv)
