"""The requests and records of the HTTP protocol, shared by the host and the client."""
