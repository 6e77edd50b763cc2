"""Reading what a turn answered."""

import itertools

from meshkit._journal.epoch import Epoch
from meshkit._journal.pages import newest_first


def answer_to(epoch: Epoch, turn_id: str) -> str | None:
    """Return the last message of a turn that completed, which is "" if it wrote none.

    It is None if the journal has no such turn, or has it as open, aborted or failed.
    """
    end = epoch.recall(f"{turn_id}:end")
    if end is None or end.reason != "completed":
        return None
    # The commit that ended this turn may have begun the next.
    events = itertools.dropwhile(lambda event: event.id != end.id, newest_first(epoch))
    own = itertools.takewhile(lambda event: event.kind != "turn-start", events)
    texts = (e.text for e in own if e.kind == "assistant-message" and not e.parent_id)
    return next((text for text in texts if text and text.strip()), "")
