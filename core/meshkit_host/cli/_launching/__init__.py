"""`meshkit launch`, `attach` and `stop`."""
