"""A provider's own sign-in, run on a terminal."""
