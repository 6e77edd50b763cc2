"""Agent definitions, shared instructions and skills in revisions, and personal notes."""
