"""Prompts for a runtime, kept from before they are acknowledged."""
