"""The operating system's side of a launch: its process, sandbox and network."""
