"""Rules for messages, their attachments and their deliveries to members."""
