"""Finding meshkit's home, and reading the files that a user names."""

from meshkit._base.home import monad_home
from meshkit._base.user_files import read_text

__all__ = ["monad_home", "read_text"]
