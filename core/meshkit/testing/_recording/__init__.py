"""Recording what passes between a driver and its program, and playing that back."""
