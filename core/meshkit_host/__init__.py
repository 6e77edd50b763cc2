"""The reference host, as an ASGI application. Start with `HostApp`, or run `meshkit serve`."""

import lazy_loader

# The public names are those of __init__.pyi. The command line imports this package, and most of
# its commands need no web stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
