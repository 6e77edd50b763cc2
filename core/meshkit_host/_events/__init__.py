"""Each session's durable event log."""
