"""Rules for agents, their secrets and their definitions."""
