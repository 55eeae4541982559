"""Copies of code that migrations need, as it was when each migration was released.

A migration has to produce the same rows for ever, so it may not import the living code, which
changes. Never edit these copies. Django does not take this package for a migration, because its
name starts with an underscore.
"""
