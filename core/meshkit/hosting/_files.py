"""Opening files, and finding repositories, in folders that agents can write."""

from meshkit._system.sandbox.git import find_work_tree
from meshkit._system.untrusted_files import Folder, open_folder

__all__ = ["Folder", "find_work_tree", "open_folder"]
