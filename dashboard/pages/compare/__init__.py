"""Compare: several presets side by side, on the same flows."""
