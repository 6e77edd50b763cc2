"""Launching members: Resume and Fresh, what each launch was given, and who controls it."""
