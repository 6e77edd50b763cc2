"""Messages between two members, which nobody else is shown."""
