"""A report as text and as JSON."""
