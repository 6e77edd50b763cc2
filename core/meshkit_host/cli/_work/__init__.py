"""The commands for tasks, missions and decisions."""
