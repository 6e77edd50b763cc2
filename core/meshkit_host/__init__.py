"""The reference host, as an ASGI application. Start with `HostApp`, or run `meshkit serve`."""

import lazy_loader

# The public names are those of __init__.pyi. The command line imports this package, and some of
# its commands work without the host's dependencies.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    try:
        return _load(name)
    except ModuleNotFoundError:
        from meshkit_host._base.extras import require_extra

        require_extra("host", f"meshkit_host.{name}")
        raise
