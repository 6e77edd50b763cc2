"""What all routes share: the gate, errors, idempotency, event streams and OpenAPI."""
