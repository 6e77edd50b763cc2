"""A scripted model on loopback, for real provider programs to talk to.

`script` and `tools` decide what to answer, one module per vendor API puts that in the vendor's
shape, and `server` carries it over HTTP.
"""

from meshkit.testing._model.exchange import ModelInput
from meshkit.testing._model.server import ModelRequest, ScriptedModel, scripted_model

__all__ = ["ModelInput", "ModelRequest", "ScriptedModel", "scripted_model"]
