from tests.host.conftest import api, home

__all__ = ["api", "home"]
