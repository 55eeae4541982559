"""A flow held against its own record: the settings that it ran with, and its bill."""
