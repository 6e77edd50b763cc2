"""Several hosts on one PostgreSQL database: leases, fencing, and forwarding between them."""
