"""Reading the journal and history: feeds, subscriptions, turns and pages."""
