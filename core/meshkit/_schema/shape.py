"""The base of the values that events are made of."""

from typing import TypeVar

import msgspec

T = TypeVar("T")


class Shape(
    msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, repr_omit_defaults=True
):
    """A value of the wire protocol: camelCase there, with absent fields left out."""


def copy_as(expected: type[T], value: object) -> T:
    """Return a copy of the value, or raise if it isn't of this type. Constructors check nothing."""
    return msgspec.json.decode(msgspec.json.encode(value), type=expected)
