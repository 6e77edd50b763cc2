"""Sessions, where each came from, and which transport may write to it."""
