"""Takes secrets and home paths out of a tape, also where they are split over streamed pieces."""

import bisect
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from meshkit._schema.framing import parse_record
from meshkit.testing._recording.tape import (
    Answered,
    Called,
    Overruled,
    Received,
    Replied,
    Started,
    Step,
    Wrote,
)

MASK = "[masked]"
HOME = "/home/user"
_SHORTEST_SECRET = 8
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTHORIZATION|COOKIE", re.I)
_SECRET_FIELD = re.compile(
    r"(api.?key|(access|refresh|auth|id|session).?token|secret|password|authorization|cookie)$",
    re.I,
)
_ID_FIELD = re.compile(r"(id|index)$", re.I)
_SECRET_SHAPES = re.compile(
    r"""
    (?<![A-Za-z0-9])(?:sk|pk|rk)[-_][\w-]{20,}
    | (?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|AIza|ya29\.)[\w-]{20,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}
    | eyJ[\w-]{8,4096}\.[\w-]{8,}\.[\w-]{8,}
    | (?<=Bearer\ )[\w.~+/=-]{16,}
    | (?<=://)[^\s/:@"]{1,200}:[^\s/@"]{1,200}(?=@)
    | -----BEGIN[A-Z ]{0,40}PRIVATE\ KEY-----[\w\s+/=\\:,]*(?:-----END[A-Z ]{0,40}-----)?
    | (?<![\w.+-])[\w.+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}\.[A-Za-z]{2,24}
    """,
    re.VERBOSE | re.ASCII,
)
Span = tuple[int, int, str]


def secret_values(*environments: Mapping[str, str]) -> set[str]:
    """The values of the variables that are named like secrets."""
    return {
        value
        for environment in environments
        for name, value in environment.items()
        if _SECRET_VARIABLE.search(name) and len(value) >= _SHORTEST_SECRET
    }


@dataclass(eq=False)
class _Text:
    """A string somewhere in the tape, and the stretches of it that have to go."""

    value: str
    spans: list[Span] = field(default_factory=list)

    def masked(self) -> str:
        pieces, position = [], 0
        for start, end, mask in sorted(self.spans, key=lambda s: (s[0], -s[1], len(s[2]))):
            if start >= position:
                pieces += [self.value[position:start], mask]
            position = max(position, end)
        return "".join(pieces) + self.value[position:]


class Masker:
    def __init__(self, secrets: Iterable[str], homes: Iterable[str]) -> None:
        self._masks = {form: MASK for secret in secrets if secret for form in _forms(secret)}
        paths = {home.rstrip("/") for home in homes} - {""}
        self._homes = {form: HOME for home in paths for form in _forms(home)}
        # Providers name folders after a path, with dashes for all but its letters and digits.
        self._homes |= {_dashed(home): _dashed(HOME) for home in paths if home.count("/") > 1}
        self._patterns = [_SECRET_SHAPES]
        for literals, boundary in ((self._masks, ""), (self._homes, r"(?![A-Za-z0-9_])")):
            if literals:
                choices = "|".join(map(re.escape, sorted(literals, key=len, reverse=True)))
                self._patterns.append(re.compile(f"(?:{choices}){boundary}"))

    def text(self, text: str) -> str:
        return _Text(text, [*self._find(text)]).masked()

    def tape(self, tape: Sequence[Step]) -> list[Step]:
        streams: defaultdict[Hashable, list[_Text]] = defaultdict(list)
        opened, turn = [], 0
        for step in tape:
            turn += isinstance(step, Called) and step.method == "send"
            if isinstance(step, Received | Wrote):
                frame = parse_record(step.data)
                content = step.data.decode(errors="surrogateescape") if frame is None else frame
                opened.append(self._open(content, (turn, type(step)), (), streams))
            else:
                opened.append(None)
        texts = {text for stream in streams.values() for text in stream}
        found = {*self._masks}
        for stream in {*map(tuple, streams.values()), *((text,) for text in texts)}:
            found |= self._mark(stream)
        _mark_beginnings(texts, found)
        return [self._close(step, tree) for step, tree in zip(tape, opened, strict=True)]

    def _open(
        self,
        value: Any,
        place: tuple[Hashable, ...],
        ids: tuple[Hashable, ...],
        streams: defaultdict[Hashable, list[_Text]],
    ) -> Any:
        """The value with a `_Text` for each string.

        The strings at one place in a turn's frames make a stream. Since messages may interleave,
        so do those that also have an id in common.
        """
        if isinstance(value, dict):
            ids += tuple(
                (key, item)
                for key, item in value.items()
                if isinstance(item, str | int) and _ID_FIELD.search(key)
            )
            return {k: self._open(item, (*place, k), ids, streams) for k, item in value.items()}
        if isinstance(value, list):
            return [self._open(item, place, ids, streams) for item in value]
        if not (isinstance(value, str) and value):
            return value
        text = _Text(value)
        if isinstance(place[-1], str) and _SECRET_FIELD.search(place[-1]):
            text.spans.append((0, len(value), MASK))
        for owner in {None, *ids}:
            streams[place, owner].append(text)
        return text

    def _mark(self, stream: Sequence[_Text]) -> set[str]:
        """A mask goes in the piece where its match begins. Returns the secrets that it found."""
        whole, found = "".join(text.value for text in stream), set()
        offsets = [0, *itertools.accumulate(len(text.value) for text in stream)]
        for start, end, mask in self._find(whole):
            if mask == MASK:
                found.add(whole[start:end])
            first = bisect.bisect_right(offsets, start) - 1
            for index in range(first, bisect.bisect_left(offsets, end)):
                offset, text = offsets[index], stream[index]
                span = max(start - offset, 0), min(end - offset, len(text.value))
                text.spans.append((*span, mask if index == first else ""))
        return found

    def _find(self, text: str) -> Iterator[Span]:
        for match in itertools.chain(*(pattern.finditer(text) for pattern in self._patterns)):
            yield *match.span(), self._homes.get(match[0], MASK)

    def _close(self, step: Step, tree: Any) -> Step:
        match step:
            case Received() | Wrote() if isinstance(tree, _Text):
                return replace(step, data=tree.masked().encode(errors="surrogateescape"))
            case Received() | Wrote() if (frame := self._join(tree)) != parse_record(step.data):
                line = json.dumps(frame, ensure_ascii=False, separators=(",", ":"))
                return replace(step, data=f"{line}\n".encode())
            case Started(_, argv):
                return replace(step, argv=self._join(argv))
            case Called(_, _, arguments, settings):
                return replace(step, arguments=self._join(arguments), settings=self._join(settings))
            case Overruled(error=error, output=output):
                return replace(step, error=self._join(error), output=self._join(output))
            case Replied(_, _, chosen, cause):
                return replace(step, chosen=self._join(chosen), cause=self._join(cause))
            case Answered(_, call, _, reason):
                return replace(step, call=self.text(call), reason=self._join(reason))
        return step

    def _join(self, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {self.text(key): self._join(item) for key, item in tree.items()}
        if isinstance(tree, list):
            return [self._join(item) for item in tree]
        if isinstance(tree, _Text):
            return tree.masked()
        return self.text(tree) if isinstance(tree, str) else tree


def _mark_beginnings(texts: Iterable[_Text], secrets: Iterable[str]) -> None:
    """Some providers repeat all the text so far with each piece, which may end in a secret."""
    by_opening = defaultdict(list)
    for secret in secrets:
        by_opening[secret[:_SHORTEST_SECRET]].append(secret)
    if not by_opening:
        return
    openings = re.compile(f"(?=({'|'.join(map(re.escape, by_opening))}))")
    longest = max(len(secret) for group in by_opening.values() for secret in group)
    for text in texts:
        for match in openings.finditer(text.value, max(0, len(text.value) - longest)):
            if any(s.startswith(text.value[match.start() :]) for s in by_opening[match[1]]):
                text.spans.append((match.start(), len(text.value), MASK))
                break


def _forms(text: str) -> set[str]:
    """As it is, and as it is inside the JSON text of a tool's streamed arguments."""
    return {text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}


def _dashed(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)
