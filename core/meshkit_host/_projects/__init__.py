"""Projects: their order, their sessions and their folders."""
