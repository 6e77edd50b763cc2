"""The tools that members call."""
