"""The host's rules. Each is a plain function on a `Transaction`."""
