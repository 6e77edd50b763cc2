"""What history shows of a last turn whose end isn't stored."""

import meshkit as mk


def unfinished_turn(turn: str | None, usage: mk.Usage) -> mk.Notice:
    """Make the notice that carries the tokens which the turn has spent so far.

    It has the id of the turn's end. If the turn is still running, that end replaces it, and no
    token counts twice.
    """
    return mk.Notice("No end of this turn is stored", turn and f"{turn}:end", usage=usage)
