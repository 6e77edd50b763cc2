"""A session's Plan: todos that people and members keep together."""
