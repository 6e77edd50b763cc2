"""The bundled host plugins."""
