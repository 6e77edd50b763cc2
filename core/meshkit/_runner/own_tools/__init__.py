"""The tools that run in the caller's process: its functions, and the tool for a typed answer."""
