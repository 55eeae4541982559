"""Help: the manual, as pages of the dashboard."""
