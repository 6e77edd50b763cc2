"""The account of governed work, and the gate that every tool call of a member passes."""
