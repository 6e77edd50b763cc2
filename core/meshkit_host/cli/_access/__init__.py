"""The commands that say who may do what."""
