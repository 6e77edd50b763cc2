"""The base of the values that events are made of."""

import msgspec


class Shape(
    msgspec.Struct, frozen=True, rename="camel", omit_defaults=True, repr_omit_defaults=True
):
    """A value of the wire protocol: camelCase there, with absent fields left out."""
