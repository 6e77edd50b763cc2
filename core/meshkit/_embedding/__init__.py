"""The API for running an agent in the caller's own process."""
