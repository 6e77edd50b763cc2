"""What runtimes have spent."""
