from ._app import HostApp as HostApp
from ._settings import Settings as Settings
