"""Changes JSON Lines by their structure. Random bytes would seldom get past the JSON parser."""

import ast
import copy
import json
from pathlib import Path

from meshkit import parse_record

ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 1e308, 2**63, -(2**63) - 1, 10**400, float("nan")),
    *("", " ", "\0", "\ud800", "\x1b[2J", "語🙂", "..", "/", "a:b", "*", "9" * 5000),
    *("0001-01-01T00:00:00+23:59", "0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59"),
    *([], {}, [None], [[]], [{}], [1], ["text"], {"type": None}, {"type": []}, {"text": 1}),
]
_DEEP = "<deep>"


def words_of(*packages):
    """The short strings in these packages' source: the keys and values that a reader looks for."""
    files = (file for package in packages for file in Path(package.__file__).parent.glob("*.py"))
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    texts = (text for text in constants if isinstance(text, str) and len(text) < 40)
    return sorted({word for text in texts for word in (text, *text.split("/"))})


def mutate(data, rng, words):
    lines = data.splitlines(keepends=True) or [b"{}\n"]
    for _ in range(rng.choice([1, 1, 2, 4, 8])):
        here, there = rng.randrange(len(lines)), rng.randrange(len(lines))
        match rng.randrange(16):
            case 0 if len(lines) > 1:
                del lines[here]
            case 1:
                lines.insert(here, lines[there])
            case 2:
                lines[here], lines[there] = lines[there], lines[here]
            case 3:
                lines[here] = lines[here][: rng.randrange(len(lines[here]) + 1)] + b"\n"
            case 4:
                lines = lines[min(here, there) : max(here, there) + 1]
            case _:
                record, donor = (parse_record(lines[n]) or {} for n in (here, there))
                lines[here] = _changed(record, donor, rng, words) or lines[here]
    return b"".join(lines)


def _changed(record, donor, rng, words):
    def new_value():
        match rng.randrange(8):
            case 0 | 1:
                return rng.choice(words)
            case 2:
                return {rng.choice(words): new_value()}
            case 3 if spare := _slots(donor):
                holder, key = rng.choice(spare)
                return holder[key]
            case 4 if rng.random() < 0.2:
                return _DEEP
        return copy.deepcopy(rng.choice(ODD_VALUES))

    slots = _slots(record)
    read = [slot for slot in slots if slot[1] in words]
    holder, key = rng.choice(rng.choice([slots, read, read]) or [(record, "type")])
    match rng.randrange(6):
        case 0 if slots and key in holder:
            del holder[key]
        case 1 if isinstance(holder, dict):
            holder[rng.choice(words)] = new_value()
        case _:
            holder[key] = new_value()
    depth = rng.choice([150, 900, 2000])
    try:
        text = json.dumps(record, separators=(",", ":"))
    except RecursionError:
        return None
    return text.replace(f'"{_DEEP}"', "[" * depth + "]" * depth).encode() + b"\n"


def _slots(value, depth=8):
    """Each place in a JSON value, as its container and its key or index."""
    if not depth or not isinstance(value, dict | list):
        return []
    keys = list(value) if isinstance(value, dict) else range(len(value))
    return [slot for key in keys for slot in [(value, key), *_slots(value[key], depth - 1)]]
