"""Rules for who may do what: roles, tokens, grants and delegation."""
