"""Request ids, by which a caller may safely repeat a change to a session."""
