"""Presets: saving, listing, renaming and deleting them."""
