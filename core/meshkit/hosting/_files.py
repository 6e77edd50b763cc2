"""Opening files in folders that agents can write."""

from meshkit._system.untrusted_files import Folder, open_folder

__all__ = ["Folder", "open_folder"]
