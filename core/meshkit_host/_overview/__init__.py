"""Views across the other subjects, so that every client tells the same story."""
