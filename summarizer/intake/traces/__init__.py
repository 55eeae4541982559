"""Langfuse's observations, and the histories that they show."""
