"""How a member reaches its project: its token, the socket, and the tools behind it."""
