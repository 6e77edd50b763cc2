"""For programs that can resume a conversation only in the folder where it was held."""

from pathlib import Path

import meshkit as mk


def require_folder(launch: mk.Launch, held_in: Path | None) -> None:
    """Refuse to resume elsewhere, and name the folder, which the program's own error doesn't."""
    if held_in is None or held_in == launch.cwd:
        return
    remedy = "resume it there" if held_in.is_dir() else "give the folder that name again"
    raise mk.ConversationNotFound(
        f"{launch.provider} held the conversation {launch.resume!r} in {held_in}, and can't "
        f"resume it in {launch.cwd}; {remedy}"
    )
