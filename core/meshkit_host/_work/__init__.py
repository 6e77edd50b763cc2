"""What governs the Plan: missions, assignments, review, decisions and pauses."""
