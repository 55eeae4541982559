"""Flows into the database, and histories out of it."""
