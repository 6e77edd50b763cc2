"""Members, their bindings to sessions, and what each is launched with."""
