"""Flows as a replay takes them, and what each one's own record tells."""
