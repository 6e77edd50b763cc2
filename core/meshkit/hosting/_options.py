"""What a host needs to offer launch options to its own users."""

from meshkit._base.user_files import read_text
from meshkit._runner.options import MemberOptions, monad_home
from meshkit._schema.options import LAUNCH_OPTIONS, Flag

__all__ = ["LAUNCH_OPTIONS", "Flag", "MemberOptions", "monad_home", "read_text"]
