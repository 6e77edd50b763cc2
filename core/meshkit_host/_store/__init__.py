"""The records database: transactions, migrations, and the wake-ups that follow a commit."""
