"""The commands of `chaintune`, as Django's management commands."""
