"""The home page: uploads, and the list of flows."""
