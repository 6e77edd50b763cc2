"""The git work behind members' own checkouts. It blocks, and knows nothing of the records."""
