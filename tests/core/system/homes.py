"""A developer's home, with secrets all over it and toolchains that must go on working.

cargo, uv, uvx, mise, git and Node.js are the real programs. pyenv and nvm are in no package
registry, so their folders are laid out as they would make them.
"""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from tests.support import TOOLS, require

SECRET = "quince-marmalade"
_SECRET_FILES = (
    *(".ssh/id_ed25519", ".aws/credentials", ".bash_history", ".netrc", ".bashrc", ".profile"),
    *("notes/bank.txt", ".unheard-of/token", "dotfiles/secrets.sh", "code/other/.env"),
    *(".config/unheard-of/key", ".local/share/keyrings/login", ".local/state/shell/history"),
    *(".cache/huggingface/token", ".cargo/credentials.toml", ".gradle/gradle.properties"),
)
_PYENV = """#!/bin/sh
root=$(dirname "$(dirname "$0")")
exec "$root/versions/${PYENV_VERSION:-$(cat "$root/version")}/bin/$@"
"""
CHECKS = f"""
set -e
grep -rs {SECRET[:-1]}[e] ~ /run || echo no secrets
python3 -c 'print("pyenv runs")'
bash -lc 'command -v node' | grep -q .nvm && node -p '"nvm runs"'
cargo build -q --manifest-path crate/Cargo.toml && echo cargo runs
uv venv -q --python "$(python3 -c 'import sys; print(sys.executable)')" && echo uv runs
uvx -q --offline --from ./toy-1-py3-none-any.whl toy
linked-tool
mise exec -- deno
git commit -q --allow-empty -m inside && git log -1 --format='%ae commits'
"""
PASSED = [
    *("no secrets", "pyenv runs", "nvm runs", "cargo runs", "uv runs", "uvx runs"),
    *("a dotfiles tool runs", "mise runs", "work@example.com commits"),
]


def write(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def script(path, command):
    return write(path, f"#!/bin/sh\n{command}\n", 0o755)


def toolchain(name):
    path = TOOLS / "toolchains/bin" / name
    require(path.exists(), f"{name} is not installed; run scripts/install-toolchains")
    return path.resolve()


def furnish(home, registry_url):
    """Fill a home. Returns the folders to put on PATH, and a project that lies in it."""
    for name in _SECRET_FILES:
        write(home / name, f"# {SECRET}\n")
    write(home / ".npmrc", f"//registry.example/:_authToken={SECRET}\n")
    write(home / ".pyenv/version", "3\n")
    write(home / ".pyenv/libexec/pyenv-exec", _PYENV, 0o755)
    script(home / ".pyenv/shims/python3", f'exec {home}/.pyenv/libexec/pyenv-exec python3 "$@"')
    link(home / ".pyenv/versions/3/bin/python3", Path(sys.executable).resolve())
    node = link(home / ".nvm/versions/node/v22/bin/node", (TOOLS / "bin/node").resolve())
    for name in ("cargo", "rustc"):
        installed = link(home / ".rustup/toolchains/stable/bin" / name, toolchain(name))
        link(home / ".cargo/bin" / name, installed)
    write(
        home / ".cargo/config.toml",
        f'[registries.own]\nindex = "sparse+{registry_url}/"\n[registry]\ntoken = "{SECRET}"\n',
    )
    for name in ("uv", "uvx", "mise"):
        link(home / ".local/bin" / name, toolchain(name))
    (home / ".local/share/uv/tools").mkdir(parents=True)
    tool = script(home / "dotfiles/bin/tool", "echo a dotfiles tool runs")
    link(home / ".local/bin/linked-tool", tool)
    script(home / ".local/share/mise/installs/deno/2.0.0/bin/deno", "echo mise runs")
    write(home / ".config/mise/config.toml", f'[tools]\ndeno = "2.0.0"\n[env]\nA = "{SECRET}"\n')
    write(home / "dotfiles/work", f"[user]\nemail = work@example.com\n[github]\npat = {SECRET}\n")
    settings = (
        "[user]\nname = Test\nemail = test@example.com\n[commit]\ngpgsign = true\n"
        '[includeIf "gitdir:~/code/"]\npath = ~/dotfiles/work\n'
        f'[url "https://{SECRET}@example.com/"]\ninsteadOf = https://example.com/\n'
    )
    link(home / ".gitconfig", write(home / "dotfiles/gitconfig", settings))
    folders = (home / ".pyenv/shims", node.parent, home / ".cargo/bin", home / ".local/bin")
    return os.pathsep.join(map(str, folders)), _project(home / "code/project")


def fill_registry(folder, url):
    """Make the files of a sparse cargo registry that has one crate."""
    files = {"Cargo.toml": '[package]\nname = "leaf"\nversion = "1.0.0"\n', "src/lib.rs": ""}
    with tarfile.open(crate := folder / "leaf.crate", "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"leaf-1.0.0/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(crate.read_bytes()).hexdigest()
    entry = {"name": "leaf", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    write(folder / "le/af/leaf", json.dumps(entry))
    write(folder / "config.json", json.dumps({"dl": f"{url}/{{crate}}.crate"}))


def _project(folder):
    write(folder / "checks.sh", CHECKS)
    write(folder / "crate/src/lib.rs", "extern crate leaf;")
    write(
        folder / "crate/Cargo.toml",
        '[package]\nname = "toy"\nedition = "2021"\n'
        '[dependencies]\nleaf = { version = "1", registry = "own" }\n',
    )
    with zipfile.ZipFile(folder / "toy-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("toy.py", "def main(): print('uvx runs')")
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1\n")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("toy-1.dist-info/entry_points.txt", "[console_scripts]\ntoy = toy:main\n")
        wheel.writestr("toy-1.dist-info/RECORD", "")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder
