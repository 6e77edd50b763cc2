"""What every layer of the host uses: errors, settings, logs, metrics and permissions."""
