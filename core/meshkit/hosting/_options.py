"""The options of a launch, as a host declares and extends them."""

from meshkit._runner.options import MemberOptions
from meshkit._schema.options import LAUNCH_OPTIONS, Flag

__all__ = ["LAUNCH_OPTIONS", "Flag", "MemberOptions"]
