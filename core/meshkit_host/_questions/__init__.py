"""Questions that members put to people, and their answers."""
