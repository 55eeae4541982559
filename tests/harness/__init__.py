"""What the tests and the benchmark share: a server, a PostgreSQL, and the sample data."""
