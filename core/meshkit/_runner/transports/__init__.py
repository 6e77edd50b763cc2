"""The transports that meshkit ships, each with the driver that speaks its frames."""
