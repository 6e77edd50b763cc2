"""The demo agent: JSON-RPC on stdin and stdout, and a script where a model would be.

It runs as a package of its own, so it imports the standard library and its own modules alone.
"""
