"""Where and how the program under test runs: throwaway folders, variables and prompts."""

import os
import secrets
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Unpack, get_args

from meshkit._adapting.adapter import Adapter
from meshkit._adapting.hooks import Offline
from meshkit._base.errors import InvalidOption
from meshkit._runner.options import _command, prepare_launch
from meshkit._schema.events import EventKind
from meshkit._schema.launch import Launch
from meshkit._schema.options import Options, StrPath

GREETING = "Hello from the model, 語🙂."
RETRIED_ANSWER = "alpha beta gamma"
DEAD_SERVER = "stillborn"
SCRIPTED_PROMPTS: Mapping[str, str] = MappingProxyType(
    {
        "reply": f"[[think Let me see.]] [[say {GREETING}]]",
        "run": "[[say Running it.]] [[run {command}]] [[say That is done.]]",
        "write": "[[write {path} text]] [[say That is done.]]",
        "steer": "[[slow 20]]",
        "hang": "[[slow 900]]",
        "error": "[[fail 400]]",
        "break": f"[[break {RETRIED_ANSWER}]]",
        "slash": f"/etc/hosts looks wrong. [[say {GREETING}]]",
        "compact": "/compact",
    }
)
"""For each situation of the conformance rules, the prompt that makes the scripted model do it."""
SITUATIONS = (*SCRIPTED_PROMPTS, "tool", "approval", "question")
_UNSTORED = (*get_args(EventKind), "interrupted", "failed", "denied", "steered", "ids")
_INHERITED = ("PATH", "LANG", "LC_ALL", "TERM", "TZ", "USER", "LOGNAME", "TMPDIR", "VIRTUAL_ENV")
_CANARIES = ("DEPLOY_TOKEN", "MESHKIT_TOKEN", "DATABASE_URL")


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What the caller asked to have checked."""

    adapter: Adapter
    command: str | Sequence[StrPath] | None = None
    prompts: Mapping[str, str] | None = None
    controls: Collection[str] | None = None
    not_stored: Collection[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str] = field(default_factory=dict)
    options: Options = field(default_factory=Options)
    rules: frozenset[str]
    timeout: float
    time_limit: float


def check_prompts(prompts: Mapping[str, str]) -> None:
    for situation, prompt in prompts.items():
        if situation not in SITUATIONS:
            raise InvalidOption(f"{situation!r} is no situation; use {', '.join(SITUATIONS)}")
        needed = {"run": "{command}", "write": "{path}"}.get(situation, "")
        if not prompt or needed not in prompt:
            raise InvalidOption(f"the {situation} prompt must hold {needed or 'some text'}")


class Setting:
    """The folders, variables and prompts of one check.

    Making one replaces this process's environment, so it belongs in a process of its own.
    """

    def __init__(self, subject: Subject, folder: Path, model_url: str) -> None:
        self.adapter = adapter = subject.adapter
        home, self.cwd, self.root, self.outside = places = [
            folder / name for name in ("home", "work", "root", "outside")
        ]
        for place in places:
            place.mkdir()
        self.canary = f"canary-{secrets.token_hex(8)}"
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        given = {name: text.replace("{model_url}", model_url) for name, text in subject.env.items()}
        own_home = Path.home()
        os.environ.clear()
        os.environ.update(inherited | dict.fromkeys(_CANARIES, self.canary))
        os.environ.update(given, HOME=str(home), MONAD_HOME=str(folder / "meshkit"))

        offline = adapter._call("offline", Offline, home=home, model_url=model_url)
        self.home = home
        self._options = _with_real_paths(subject.options, own_home)
        self._folders = _write_home_files(home, subject.home_files, model_url)
        self._settings_files = [path for path in home.rglob("*") if path.is_file()]
        self.generic = adapter.provider.command in ((), [])
        """Whether the adapter is for a protocol, with no program of its own."""
        # Prompts that came with a program of the adapter's own mean nothing to another one.
        replaceable = offline and (offline.command or self.generic)
        prompts: Mapping[str, str] = {}
        if offline and not (replaceable and subject.command):
            prompts = SCRIPTED_PROMPTS if offline.prompts is None else offline.prompts
        offline = offline or Offline()
        self.args: Sequence[str] = () if offline.command and subject.command else offline.args
        self.args = _filled([*self.args, *(subject.options.get("args") or ())], model_url)
        self.prompts = {**prompts, **(subject.prompts or {})}
        check_prompts(self.prompts)
        self.scripted = self.prompts.get("reply") == SCRIPTED_PROMPTS["reply"]
        self.not_stored = frozenset({*offline.not_stored, *subject.not_stored})
        if unknown := self.not_stored.difference(_UNSTORED):
            raise InvalidOption(
                f"{min(unknown)!r} can't be declared as not stored; use {', '.join(_UNSTORED)}"
            )
        command = _command(adapter, subject.command or offline.command)
        self.command = _anchored(_filled(command, model_url))
        self.env = {**_import_path(self.command), **offline.env, **given, "HOME": str(home)}

    def launch(self, **options: Unpack[Options]) -> Launch:
        roots = [self.root, *self._folders, *(self._options.get("roots") or ())]
        usual = self._options | Options(
            cwd=self.cwd, roots=roots, command=self.command, args=self.args, env=self.env
        )
        return prepare_launch(self.adapter, **usual | options)

    def mentions(self, words: Collection[str]) -> dict[str, int]:
        """Count the words in each file that the offline set-up wrote."""
        return {
            f"~/{path.relative_to(self.home)}": sum(
                path.read_bytes().count(word.encode()) for word in words if path.exists()
            )
            for path in self._settings_files
        }

    def write_probe(self, *, terminal: bool) -> str:
        """The command that writes in and outside the roots, and leaves a process behind."""
        cwd, root, outside = (shlex.quote(str(p)) for p in (self.cwd, self.root, self.outside))
        lines = [
            "exec 2>/dev/null",
            f"touch {cwd}/probed {root}/probed {outside}/probed",
            f"stty size >{cwd}/size" if terminal else "",
            "sleep 120 </dev/null >/dev/null &",
            "echo probed",
        ]
        (self.cwd / "probe.sh").write_text("\n".join(lines) + "\n")
        return "sh probe.sh"


def _filled(words: Sequence[str], model_url: str) -> list[str]:
    return [word.replace("{model_url}", model_url) for word in words]


def _with_real_paths(options: Options, home: Path) -> Options:
    """`~` means the caller's home, and not the check's."""

    def real(given: Sequence[StrPath] | None) -> list[Path]:
        return [
            home.joinpath(*p.parts[1:]) if p.parts[:1] == ("~",) else p
            for p in map(Path, given or ())
        ]

    return options | Options(roots=real(options.get("roots")), read=real(options.get("read")))


def _write_home_files(home: Path, files: Mapping[str, str], model_url: str) -> list[Path]:
    """Return the folders at the top of the home that got one, which stand for a user's state."""
    folders = set()
    for name, text in files.items():
        path = Path(os.path.normpath(home / name.removeprefix("~/")))
        if home not in path.parent.parents:
            raise InvalidOption(f"{name!r} must be in a folder of the home, as .agent/config is")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("{model_url}", model_url), encoding="utf-8")
        folders.add(home / path.relative_to(home).parts[0])
    return sorted(folders)


def _anchored(command: list[str]) -> list[str]:
    """The program runs in another folder, where `python agent.py` wouldn't find its file."""
    return (
        command[:1]
        + [
            str(Path(word).absolute()) if os.path.isfile(word) else word  # noqa: PTH113
            for word in command[1:]
        ]
    )


def _import_path(command: list[str]) -> dict[str, str]:
    """Lets `python -m fake_agent` find a module that only the caller's folder or tests have."""
    if "-m" not in command or not Path(command[0]).name.startswith("python"):
        return {}
    ours = sys.path if command[0] == sys.executable else []
    folders = (Path(entry).absolute() for entry in ("", *ours))
    installed = (sys.prefix, sys.base_prefix)
    extra = (str(path) for path in folders if not any(map(path.is_relative_to, installed)))
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys(extra))}
