"""Rules for projects, sessions and members."""
