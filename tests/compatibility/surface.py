"""What programs may rely on, as things and their traits, and the files that pin it.

A later release may add things and traits. It may drop none, but for a trait that begins with
`needs:`, which names what a caller must give: those may be dropped and never added.
"""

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


def pin(name):
    surface = current(name)
    if broken := [*breaks(pinned(name), surface)]:
        raise SystemExit("\n".join(["These would break users' programs:", *broken]))
    lines = (f"{thing} | {' '.join(sorted(surface[thing]))}" for thing in sorted(surface))
    pin_file(name).write_text("".join(f"{line.removesuffix(' | ')}\n" for line in lines))


if __name__ == "__main__":
    for surface_name in SURFACES:
        pin(surface_name)
