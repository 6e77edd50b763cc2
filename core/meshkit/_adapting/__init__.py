"""What an adapter is written with, and how one is loaded."""
