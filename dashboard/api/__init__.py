"""The routes under /api/."""
