"""A page's query string, and what several pages make of it."""
