"""Puts flows into the database, and reads them back for a replay."""
