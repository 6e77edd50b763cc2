"""The live objects of a host: its runtimes, their gates, and what feeds them input."""
