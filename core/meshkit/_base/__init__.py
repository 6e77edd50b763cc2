"""What every other layer uses: errors, ids, tasks and streams."""
