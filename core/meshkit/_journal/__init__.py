"""The journal, where records and events are committed before anybody sees them."""
