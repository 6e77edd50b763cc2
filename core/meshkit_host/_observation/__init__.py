"""Both views of a runtime, as streams and as pages."""
