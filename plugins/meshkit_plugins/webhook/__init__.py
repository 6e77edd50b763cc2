"""A chat channel over signed webhooks."""
