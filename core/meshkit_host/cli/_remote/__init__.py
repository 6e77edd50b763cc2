"""What the commands that call a running host share."""
