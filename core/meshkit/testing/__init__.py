"""Test adapters and applications against real provider programs, with no account or network."""

import lazy_loader

# The public names are those of __init__.pyi. pytest imports this package in every project that
# has meshkit installed, and some names need pytest, so each is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
