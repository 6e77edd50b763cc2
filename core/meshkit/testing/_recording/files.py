"""Recordings as JSON Lines: a header, then one step a line."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_type_hints

import msgspec

from meshkit._adapting.adapter import Adapter, load_adapter
from meshkit._base.errors import InvalidOption
from meshkit._schema.events import Event
from meshkit._schema.launch import Launch
from meshkit._schema.options import LAUNCH_OPTIONS, StrPath
from meshkit.testing._recording.masking import HOME, Masker, secret_values
from meshkit.testing._recording.playback import Playback
from meshkit.testing._recording.tape import (
    Answered,
    Called,
    Exited,
    Overruled,
    Received,
    Replied,
    Started,
    Step,
    TapedRuntime,
    Woke,
    Wrote,
)

_SHORTEST_ANSWER = 4
_AnyStep = Started | Wrote | Received | Called | Answered | Replied | Overruled | Woke | Exited


class _Header(msgspec.Struct, omit_defaults=True):
    recording: Literal[1]
    provider: str
    command: tuple[str, ...]
    cwd: str
    scratch: str
    args: tuple[str, ...] = ()
    model: str | None = None
    confined: bool = False
    options: dict[str, Any] = {}
    """The other launch options that were given, but for those that may hold a secret."""


_OTHER_OPTIONS = {name for name, option in LAUNCH_OPTIONS.items() if not option.secret} - set(
    _Header.__struct_fields__
)


def as_recording(runtime: TapedRuntime, secrets: Iterable[str] = ()) -> str:
    """Return the text of a runtime's recording, masked."""
    launch = runtime.first_launch
    homes = {str(form) for home in (launch.home, Path.home()) for form in (home, home.resolve())}
    # Whole answers are masked on the tape already. This is for those that stream back in pieces.
    answers = (answer for answer in runtime.secret_answers if len(answer) >= _SHORTEST_ANSWER)
    masker = Masker({*secrets, *answers, *secret_values(os.environ, launch.env)}, homes)
    header = _Header(
        1,
        launch.provider,
        tuple(map(masker.text, launch.command)),
        masker.text(str(launch.cwd)),
        masker.text(str(launch.scratch)),
        tuple(map(masker.text, launch.args)),
        launch.model and masker.text(launch.model),
        launch.confined,
        _masked(
            launch.model_dump(mode="json", include=_OTHER_OPTIONS, exclude_defaults=True), masker
        ),
    )
    lines = msgspec.to_builtins([header, *masker.tape(runtime.tape)], builtin_types=[bytes])
    # Bytes that aren't UTF-8 become the escapes of lone surrogates, and come back exactly.
    return "".join(f"{json.dumps(line, default=_as_text)}\n" for line in lines)


def replay(recording: StrPath, *, adapter: str | Adapter | None = None) -> list[Event]:
    """Return the events that the adapter makes of a file from `meshkit record`, with no program.

    The real driver and projector run. `adapter` defaults to the one that was recorded.
    """
    header, tape = _read(Path(recording))
    launch = Launch.model_construct(
        provider=header.provider,
        command=header.command,
        args=header.args,
        cwd=Path(header.cwd),
        scratch=Path(header.scratch),
        env={"HOME": HOME},
        model=header.model,
        confined=header.confined,
        **{name: _restored(name, value) for name, value in header.options.items()},
    )
    return Playback(load_adapter(adapter or header.provider), launch, tape).run()


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, masker) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker) for item in value]
    return masker.text(value) if isinstance(value, str) else value


def _restored(name: str, value: Any) -> Any:
    """Return a recorded option as `Launch` holds it, unchecked, since its paths may be gone."""
    if name not in _OTHER_OPTIONS:
        raise InvalidOption(f"the recording has the unknown option {name!r}; upgrade meshkit")
    kind = get_type_hints(Launch)[name]
    try:
        return msgspec.convert(value, kind, dec_hook=lambda shape, given: shape(given))
    except msgspec.ValidationError as exc:
        raise InvalidOption(f"the recording's option {name!r} is wrong: {exc}") from exc


def _as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _read(path: Path) -> tuple[_Header, list[Step]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as exc:
        cause = exc.strerror if isinstance(exc, OSError) else "it is not UTF-8"
        raise InvalidOption(f"can't read the recording {path}: {cause}") from exc
    parsed: list[Any] = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                parsed.append(_parse(line, _AnyStep if parsed else _Header))
        except (ValueError, RecursionError) as exc:
            raise InvalidOption(
                f"line {number} of {path} is not what `meshkit record` writes: {exc}"
            ) from exc
    if not parsed:
        raise InvalidOption(f"the recording {path} is empty; make one with `meshkit record`")
    return parsed[0], parsed[1:]


def _parse(line: str, expected: Any) -> Any:
    fields = json.loads(line)
    if isinstance(fields, dict) and isinstance(fields.get("data"), str):
        fields["data"] = fields["data"].encode(errors="surrogateescape")
    return msgspec.convert(fields, expected)
