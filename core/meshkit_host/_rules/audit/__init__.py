"""Rules for writing, reading and verifying the audit and each session's event log."""
