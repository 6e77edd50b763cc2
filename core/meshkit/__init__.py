"""Run any coding agent through one interface."""
