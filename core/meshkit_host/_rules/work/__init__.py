"""Rules for a session's plan: tasks, missions, assignments and decisions."""
