"""Rules for a runtime's life: its launch, input, turns, approvals and end."""
