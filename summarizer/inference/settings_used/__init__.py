"""Finds the settings that a flow ran with, from the summaries that it made."""
