"""The bundled adapters, one subpackage per provider."""
