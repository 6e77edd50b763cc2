"""What a host is built from: checked launches, runtimes, journals, and feeds to read them by."""

import lazy_loader

# The public names are those of __init__.pyi. Each loads its module when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
