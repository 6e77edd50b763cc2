"""Tool calls that wait for permission."""
