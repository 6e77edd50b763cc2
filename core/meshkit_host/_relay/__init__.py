"""What runs inside a member's sandbox to carry its tool calls to the host."""
