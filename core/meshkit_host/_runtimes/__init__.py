"""Runtimes: their records, their processes and their controls."""
