"""The reference host: records, services, HTTP routes and the command line."""
