"""The web console. Its pages, in static/, read and act through the host's public routes."""
