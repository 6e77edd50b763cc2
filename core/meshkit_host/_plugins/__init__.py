"""Finding plugins, and what the host offers them."""
