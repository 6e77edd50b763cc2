"""Budgets: what has been spent, the limits on it, and the work that they stop."""
