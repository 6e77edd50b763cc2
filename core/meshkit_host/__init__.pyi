from ._app import HostApp as HostApp
from ._base.settings import Settings as Settings
