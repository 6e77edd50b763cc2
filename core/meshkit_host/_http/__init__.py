"""What lies beneath the routes: middleware, event streams, idempotency and forwarding."""
