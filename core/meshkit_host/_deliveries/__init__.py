"""From a session's messages to its members' turns, and back."""
