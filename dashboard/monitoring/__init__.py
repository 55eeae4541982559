"""Judges stored flows with no page open, and words the alerts that come of it."""
