"""Recommend: the search for settings, and the options that it finds."""
