"""The workbench: one flow, its settings, and their results."""
