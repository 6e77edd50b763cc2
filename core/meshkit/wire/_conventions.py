"""What the protocol shares with the layers below it: ids, times, text and bounds."""

from meshkit._base.ids import new_id, now
from meshkit._schema.cursor import MAX_POSITION
from meshkit._schema.events import NO_USAGE
from meshkit._schema.framing import valid_text

__all__ = ["MAX_POSITION", "NO_USAGE", "new_id", "now", "valid_text"]
