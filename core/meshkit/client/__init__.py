"""A typed client for a meshkit host. Start with `Client` or `SyncClient`.

The records that its calls take and return are in `meshkit.wire`.
"""

import lazy_loader

# The public names are those of __init__.pyi. Each loads its module when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
