"""Where toolchains, version managers and package caches lie, in the notation of `Home.expand`.

The tables name what is harmless, never what is secret, so an unknown file stays hidden.
"""

import re
from enum import Enum, auto


class Cache(Enum):
    """What a folder that tools must write starts with. The real one never changes."""

    EMPTY = auto()
    PACKAGES = auto()
    """What the real one holds, where bubblewrap can make an overlay. Elsewhere it is empty."""
    INSTALLS = auto()
    """The real one's entries, read-only."""


def _inside(folder: str, *names: str) -> list[str]:
    return ["|".join(f"{choice}/{name}" for choice in folder.split("|")) for name in names]


_CARGO = "$CARGO_HOME|~/.cargo"
_GRADLE = "$GRADLE_USER_HOME|~/.gradle"
_MISE_CONFIG = "$MISE_CONFIG_DIR|$XDG_CONFIG_HOME/mise"

TOOLCHAINS = (
    # Python
    *("$PYENV_ROOT|~/.pyenv", "~/.python-version", "$PYTHONUSERBASE/lib|~/.local/lib"),
    *("$PIPX_HOME|$XDG_DATA_HOME/pipx", "~/.local/pipx", "$WORKON_HOME|~/.virtualenvs"),
    *("$XDG_DATA_HOME/virtualenvs", "$POETRY_HOME|$XDG_DATA_HOME/pypoetry", "~/.conda/envs"),
    *("~/miniconda3", "~/anaconda3", "~/miniforge3", "$MAMBA_ROOT_PREFIX|~/micromamba"),
    *_inside("$PIXI_HOME|~/.pixi", "bin", "envs"),
    # JavaScript
    *("$NVM_DIR|~/.nvm", "$XDG_CONFIG_HOME/nvm", "~/.nvmrc", "~/.node-version"),
    *("$FNM_DIR|$XDG_DATA_HOME/fnm", "$VOLTA_HOME|~/.volta", "$NODENV_ROOT|~/.nodenv"),
    *_inside("$BUN_INSTALL|~/.bun", "bin", "install/global"),
    *_inside("$PNPM_HOME|$XDG_DATA_HOME/pnpm", "global"),
    # Rust
    "$RUSTUP_HOME|~/.rustup",
    *_inside(_CARGO, "bin", "env"),
    # Others
    *("$RBENV_ROOT|~/.rbenv", "~/.ruby-version", "~/.rvm", "~/.gem/ruby", "$GOENV_ROOT|~/.goenv"),
    *("$XDG_DATA_HOME/gem/ruby", "$SDKMAN_DIR|~/.sdkman", "~/.jenv", "~/.ghcup", "~/.opam"),
    *("~/.elan", "~/.nix-profile", "$GOPATH/bin|~/go/bin"),
    # Several languages
    *("$ASDF_DIR|~/.asdf", "$ASDF_DATA_DIR|~/.asdf", "~/.tool-versions", "~/.asdfrc"),
    "$MISE_DATA_DIR|$XDG_DATA_HOME/mise",
)

CACHES = {
    "~/.cache": Cache.EMPTY,
    "$XDG_CACHE_HOME": Cache.EMPTY,
    "~/.npm": Cache.EMPTY,
    "~/.yarn/berry": Cache.EMPTY,
    _GRADLE: Cache.EMPTY,
    "$UV_TOOL_DIR|$XDG_DATA_HOME/uv/tools": Cache.INSTALLS,
    "$UV_PYTHON_INSTALL_DIR|$XDG_DATA_HOME/uv/python": Cache.INSTALLS,
    **dict.fromkeys(
        (
            *_inside(_CARGO, "registry", "git"),
            *_inside(_GRADLE, "caches/modules-2", "wrapper", "jdks"),
            *_inside("$PNPM_HOME|$XDG_DATA_HOME/pnpm", "store"),
            *("~/.m2/repository", "~/.m2/wrapper", "~/.ivy2/cache", "~/.nuget/packages"),
            *("$PUB_CACHE/hosted|~/.pub-cache/hosted", "~/.hex/packages", "~/.bundle/cache"),
        ),
        Cache.PACKAGES,
    ),
    "$MISE_STATE_DIR|$XDG_STATE_HOME/mise": Cache.INSTALLS,
}

SETTINGS = (
    *("$NPM_CONFIG_USERCONFIG|~/.npmrc", "~/.yarnrc", "~/.bunfig.toml", "$XDG_CONFIG_HOME/pnpm/rc"),
    *("$PIP_CONFIG_FILE|$XDG_CONFIG_HOME/pip/pip.conf", "~/.pip/pip.conf", "~/.condarc"),
    *("$UV_CONFIG_FILE|$XDG_CONFIG_HOME/uv/uv.toml", "$XDG_CONFIG_HOME/uv/.python-version"),
    "$XDG_CONFIG_HOME/go/env",
    *_inside(_CARGO, "config.toml"),
    *_inside(_MISE_CONFIG, "config.toml", "settings.toml"),
)
"""Files that choose versions and registries. The sandbox has copies without credentials."""

FOLDER_VARIABLES = frozenset(re.findall(r"\$(\w+)", " ".join((*TOOLCHAINS, *CACHES, *SETTINGS))))
"""The variables that move any of these. The tables say what shows of the folders they name."""
